#!/usr/bin/env bash
# Stands in for an executor's java command in the guest. The executor takes the card that no other
# has, and shares no memory, PIDs or boot id with them. The file /run/tmp/memlock, if there is one,
# holds its ulimit -l.
set -euo pipefail

if [[ -z ${FARO_TEST_CARD:-} ]]; then
  for card in 0 1; do
    exec 9>/run/tmp/card$card
    if flock --nonblock 9; then
      FARO_TEST_CARD=$card exec unshare --pid --ipc --fork --kill-child --mount-proc "$0" "$@"
    fi
  done
  echo "Both cards are taken" >&2
  exit 1
fi

mount -t tmpfs tmpfs /dev/shm
cat /proc/sys/kernel/random/uuid >boot_id
mount --bind boot_id /proc/sys/kernel/random/boot_id
# Both ends of the cable are local, so UCX finds no TCP route from one to the other. TCP stays on one.
export SPARK_LOCAL_IP=192.0.2.10
export SPARK_LOCAL_HOSTNAME=$SPARK_LOCAL_IP
command=("$FARO_TEST_JAVA" "-Dspark.shuffle.faro.rdma.cards=rxe$FARO_TEST_CARD" "${@/#127.0.0.1/$SPARK_LOCAL_IP}")
if [[ -e /run/tmp/memlock ]]; then
  ulimit -l "$(</run/tmp/memlock)"
  command=(setpriv --bounding-set -ipc_lock --inh-caps -ipc_lock "${command[@]}")
fi
exec "${command[@]}"
