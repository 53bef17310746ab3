#!/usr/bin/env bash
# Runs a driver in network and mount namespaces of its own, which end with it, on a bridge that its
# executors can join.
# Usage: unshare --net --mount hub.sh COMMAND...
set -euo pipefail
# shellcheck source-path=SCRIPTDIR source=link.sh
source "${0%/*}/link.sh"

ip link set dev lo up
ip link add name hub type bridge
ip link set dev hub address 02:00:00:00:00:01
ip address add "$SPARK_LOCAL_IP/24" dev hub
ip link set dev hub up
# A bridge with no port is not running, and UCX would pass over it.
ip link add name spare type veth peer name port
ip link set dev spare up
ip link set dev port master hub up
mount -t sysfs sysfs /sys
delay_received hub
exec "$@"
