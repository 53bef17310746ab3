#!/usr/bin/env bash
# The guest's first process. It joins the cards rxe0 and rxe1 by a cable, and runs the command.
# When it exits the kernel panics, which ends QEMU.
set -euo pipefail
export PATH=/usr/sbin:/usr/bin:/sbin:/bin HOME=/run/tmp TMPDIR=/run/tmp
mount -t proc proc /proc
mount -t sysfs sysfs /sys
mount -t devtmpfs devtmpfs /dev
ln -s /proc/self/fd /dev/fd
mkdir /dev/shm /run/tmp
mount -t tmpfs tmpfs /dev/shm
echo localhost >/proc/sys/kernel/hostname
ulimit -l unlimited -n 65536

# This kernel's rxe works in the first network namespace only, so both ends of the cable are in it.
echo 1 >/proc/sys/net/ipv4/conf/all/accept_local
ip link set dev lo up
ip link add name roce0 type veth peer name roce1
for card in 0 1; do
  ip link set dev roce$card address 02:00:00:00:00:0$card mtu 9000 up
  ip address add 192.0.2.1$card/24 dev roce$card
  ip neighbour add 192.0.2.1$((1 - card)) lladdr 02:00:00:00:00:0$((1 - card)) dev roce$card
done
rdma link add rxe0 type rxe netdev roce0
rdma link add rxe1 type rxe netdev roce1

cd /run/tmp
bash /run/out/command >/run/out/command.log 2>&1
