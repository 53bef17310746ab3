#!/usr/bin/env bash
# Tries out what test hosts need, in namespaces that end at once. If something is missing, it fails
# and prints the cause and the cure.
set -euo pipefail
scripts=${0%/*}

fail() {
  echo "$1"
  exit 1
}

# need PROGRAM PACKAGE
need() {
  command -v "$1" >/dev/null || fail "$1 is not on the PATH; install $2"
}

for program in unshare nsenter setpriv; do
  need $program util-linux
done
error=$(unshare --net --ipc --pid --fork --mount-proc true 2>&1) ||
  fail "making namespaces needs root ($error); use sudo, or a privileged container"
need ip iproute2
need tc iproute2
modules="bridge, veth and sch_tbf"
if [[ -n ${FARO_TEST_DELAY_MICROS:-} ]]; then
  need python3 "Python 3"
  modules="tun, sch_ingress, cls_u32, act_mirred, $modules"
fi
# shellcheck disable=SC2016
error=$(unshare --net --mount "$scripts/hub.sh" \
  bash -ec 'source "$0/link.sh"; limit_sent port' "$scripts" 2>&1) ||
  fail "a trial link failed ($error); load the kernel modules $modules"
