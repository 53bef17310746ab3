#!/usr/bin/env bash
# Runs a driver in network and mount namespaces of its own, which end with it: on a bridge that its
# executors can join, with as little shared memory as a default container, and with a tiny disk.
# Usage: unshare --net --mount hub.sh COMMAND...
set -euo pipefail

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
mount -t tmpfs -o size=64m tmpfs /dev/shm
mkdir scratch/tiny
mount -t tmpfs -o size=48m tmpfs scratch/tiny
exec "$@"
