#!/usr/bin/env bash
# Runs a command in a QEMU guest that has two emulated RoCE cards and no other network device.
# Usage: guest.sh CACHE OUT COMMAND...
#
# The guest has this machine's files, read-only, and the folder OUT as /run/out. Debian's kernel is
# downloaded to CACHE, and is not installed.
set -euo pipefail
cache=$1 out=$2
shift 2
modules=(virtio_pci 9pnet_virtio 9p veth crc32_generic ib_uverbs rdma_rxe)

unpack_kernel() {
  local package
  package=$(apt-cache depends linux-image-amd64 | awk '/Depends: linux-image/ { print $2 }')
  rm -rf "$cache"
  mkdir -p "$cache"
  (cd "$cache" && apt-get -qq -o APT::Sandbox::User=root download "$package")
  dpkg-deb --extract "$cache"/*.deb "$cache"
  [[ -e $cache/lib ]] || ln -s usr/lib "$cache/lib"
  depmod --basedir "$cache" "${package#linux-image-}"
  echo "${package#linux-image-}" >"$cache/release"
}

[[ -s $cache/release ]] || unpack_kernel
release=$(<"$cache/release")

initrd=$out/initrd
mkdir -p "$initrd/host"
cp "$(command -v busybox)" "$initrd"
{
  echo '#!/busybox sh'
  modprobe --dirname "$cache" --set-version "$release" --show-depends --all "${modules[@]}" |
    sed -n 's/^insmod \(.*[^ ]\) *$/\1/p' | awk '!seen[$0]++' | while read -r module; do
    cp "$module" "$initrd"
    echo "/busybox insmod /${module##*/}"
  done
  cat <<'INIT'
/busybox mount -t 9p -o ro,trans=virtio,msize=524288,cache=loose host /host
/busybox mount -t tmpfs tmpfs /host/run
/busybox mkdir /host/run/out
/busybox mount -t 9p -o trans=virtio,msize=524288 out /host/run/out
exec /busybox switch_root /host /bin/bash /run/out/boot.sh
INIT
} >"$initrd/init"
chmod +x "$initrd/init"
(cd "$initrd" && find . | ./busybox cpio -o -H newc >"$out/initrd.cpio" 2>/dev/null)
rm -r "$initrd"

cp "${0%/*}/boot.sh" "$out"
printf '%q ' "$@" >"$out/command"
exec qemu-system-x86_64 -nodefaults -nic none -nographic -no-reboot -serial "file:$out/console.log" \
  -accel tcg,thread=multi -cpu Westmere -smp 2 -m 6G \
  -kernel "$cache/boot/vmlinuz-$release" -initrd "$out/initrd.cpio" \
  -append "console=ttyS0 quiet panic=-1 mitigations=off tsc=reliable" \
  -virtfs local,mount_tag=host,path=/,readonly=on,security_model=none,multidevs=remap \
  -virtfs "local,mount_tag=out,path=${out//,/,,},security_model=none"
