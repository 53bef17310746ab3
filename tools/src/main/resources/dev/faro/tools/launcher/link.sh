# shellcheck shell=bash
# Shapes a test host's link. Each function does nothing unless its variable is set.

# limit_sent DEVICE [WRAPPER]...: limits what a device sends to FARO_TEST_BITS_PER_SECOND.
# The wrapper goes before tc, to reach a device in another namespace.
limit_sent() {
  [[ -n ${FARO_TEST_BITS_PER_SECOND:-} ]] || return 0
  # The bucket holds 2 ms of traffic, and a 64 KiB offloaded packet, which tbf would otherwise split.
  local burst_bytes=$((FARO_TEST_BITS_PER_SECOND / 8 / 500 + 72 * 1024))
  "${@:2}" tc qdisc add dev "$1" root tbf \
    rate "${FARO_TEST_BITS_PER_SECOND}bit" burst "$burst_bytes" latency 50ms
}

# delay_received DEVICE: delays the IP packets that a device receives by FARO_TEST_DELAY_MICROS,
# until this process ends. Many kernels lack netem, so they take a detour through a TAP device.
delay_received() {
  [[ -n ${FARO_TEST_DELAY_MICROS:-} ]] || return 0
  ip tuntap add dev delay mode tap vnet_hdr
  # The packets come back on the TAP device, which must accept them in place of the real one.
  ip link set dev delay address "$(<"/sys/class/net/$1/address")" txqueuelen 10000 up
  echo 0 | tee /proc/sys/net/ipv4/conf/{all,delay}/rp_filter >/dev/null
  setpriv --pdeathsig KILL python3 "${BASH_SOURCE[0]%/*}/delay.py" delay "$FARO_TEST_DELAY_MICROS" &
  until [[ $(</sys/class/net/delay/carrier) == 1 ]]; do
    kill -0 $! # Fails, and so ends the script, if delay.py has exited.
    sleep 0.05
  done
  tc qdisc add dev "$1" ingress
  tc filter add dev "$1" ingress protocol ip u32 match u32 0 0 \
    action mirred egress redirect dev delay
}
