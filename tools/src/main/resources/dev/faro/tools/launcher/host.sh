#!/usr/bin/env bash
# Stands in for an executor's java command, and sets the executor apart as FARO_TEST_HOSTS says.
# TestHosts.java describes the choices.
set -euo pipefail
# shellcheck source-path=SCRIPTDIR source=link.sh
source "${0%/*}/link.sh"

[[ $* =~ --executor-id\ ([0-9]+) ]]
id=${BASH_REMATCH[1]}
hub_address=$SPARK_LOCAL_IP
export SPARK_EXECUTOR_DIRS=${FARO_TEST_DISK:-$SPARK_EXECUTOR_DIRS}

# Runs a command in a new PID namespace, under a PID that no other executor's namespace has.
in_own_pids() {
  # shellcheck disable=SC2016
  exec unshare --pid --fork --kill-child --mount-proc \
    bash -ec 'echo "$0" >/proc/sys/kernel/ns_last_pid; "$@"; exit' $((id % 10 * 2000 + 2000)) "$@"
}

if [[ -z ${HUB_PID:-} ]]; then
  while [[ -e $SPARK_HOME/hold-$id ]]; do
    sleep 0.1
  done
  export HUB_PID=$PPID
  case $FARO_TEST_HOSTS in
    CONTAINERS) exec unshare --pid --ipc --fork --kill-child --mount-proc "$0" "$@" ;;
    SHARED_IPC) in_own_pids "$FARO_TEST_JAVA" "$@" ;;
    # The executor must not outlive a driver that is killed: it might never see its link close.
    MACHINES) exec setpriv --pdeathsig KILL unshare --net --mount --ipc "$0" "$@" ;;
    *) exec unshare --net --mount "$0" "$@" ;;
  esac
fi

if [[ $FARO_TEST_HOSTS == CONTAINERS ]]; then
  mount -t tmpfs -o size=64m tmpfs /dev/shm
  ulimit -l 64
  exec setpriv --bounding-set -ipc_lock "$FARO_TEST_JAVA" "$@"
fi

# The link is called after the executor at the hub, where tests cut it.
nsenter --target "$HUB_PID" --net ip link delete dev "to$id" 2>/dev/null || true
ip link add name eth0 type veth peer name "to$id" netns "$HUB_PID"
nsenter --target "$HUB_PID" --net ip link set dev "to$id" master hub up
export SPARK_LOCAL_IP=${hub_address%.*}.$((id % 250 + 2))
export SPARK_LOCAL_HOSTNAME=$SPARK_LOCAL_IP
ip link set dev lo up
ip link set dev eth0 address "$(printf '02:00:00:00:01:%02x' $((id % 250)))"
ip address add "$SPARK_LOCAL_IP/24" dev eth0
ip link set dev eth0 up
mount -t sysfs sysfs /sys
limit_sent eth0
limit_sent "to$id" nsenter --target "$HUB_PID" --net
delay_received eth0

arguments=("${@/#"$hub_address"/$SPARK_LOCAL_IP}")
# UCX and Faro both tell hosts by the boot id. This is a wrapper so that it can follow a new /proc.
with_own_boot_id=(bash -ec 'cat /proc/sys/kernel/random/uuid >boot_id
  mount --bind boot_id /proc/sys/kernel/random/boot_id; exec "$@"' bash)
# A PID namespace comes last, since making the link needs the hub's process in sight.
case $FARO_TEST_HOSTS in
  APART) exec "${with_own_boot_id[@]}" "$FARO_TEST_JAVA" "${arguments[@]}" ;;
  WIRED) exec "$FARO_TEST_JAVA" "${arguments[@]}" ;;
  WIRED_SHARED_IPC) in_own_pids "$FARO_TEST_JAVA" "${arguments[@]}" ;;
  MACHINES)
    mount -t tmpfs tmpfs /dev/shm
    # A JVM names a file in /tmp after its PID, which executors of other drivers may have too.
    in_own_pids "${with_own_boot_id[@]}" "$FARO_TEST_JAVA" -XX:+PerfDisableSharedMem "${arguments[@]}"
    ;;
esac
