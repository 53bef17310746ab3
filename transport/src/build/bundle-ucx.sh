#!/usr/bin/env bash
# Puts UCX among the transport module's classes, from where it goes into the jar.
#
# Usage: bundle-ucx.sh TARGET_DIR REQUIRED [PREFIX]
#
# The files keep the layout of an installation, so that their relative run paths hold once they are
# unpacked. The file "index" gives each one's role and path; Bundle.java reads it.
set -euo pipefail
export LC_ALL=C

readonly target=$1 required=$2 given_prefix=${3:-}
here=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)
readonly here
readonly bundle=$target/classes/dev/faro/transport/library/ucx
readonly licenses=$target/classes/META-INF/licenses/bundled
readonly stamp=$target/ucx-bundle.stamp

readonly packages=(ucx=1.22.0=h0b9aa6c_1 rdma-core=65.0 libnl=3.11.0)
readonly kept_prefix=${XDG_CACHE_HOME:-${HOME:-$target}/.cache}/faro/ucx-1.22.0-h0b9aa6c_1
# Verbs providers besides mlx5 and efa, for which UCX has modules of their own. RdmaCard.java maps
# kernel drivers to these names.
readonly providers=(bnxt_re erdma hns ionic irdma mana mlx4 qedr rxe)

fail() {
  echo "[ERROR] $1" >&2
  exit 1
}

remove_bundle() {
  rm -rf "$bundle" "$licenses" "$stamp"
}

go_without() {
  remove_bundle
  [[ $required != true ]] || fail "ucx.required is set, but UCX cannot be bundled: $1."
  echo "[WARNING] The jar will use the system's UCX, or else Spark's transport: $1."
  exit 0
}

# Prints where conda unpacked a package of the prefix, or nothing. Only there are its licence and
# its files as published: installing writes the prefix into them, and UCX and libibverbs would load
# code from that path on every host that runs the jar.
package_dir() {
  local record dir
  for record in "$prefix/conda-meta/$1"-[0-9]*.json; do
    [[ -f $record ]] || continue
    dir=$(sed -n 's/.*"extracted_package_dir": *"\([^"]*\)".*/\1/p' "$record")
    [[ ! -d $dir/info/licenses ]] || echo "$dir"
  done
}

has_packages() {
  [[ -n $(package_dir ucx) && -n $(package_dir rdma-core) && -n $(package_dir libnl) ]]
}

install_packages() {
  local client log=$target/ucx-install.log
  client=$(type -P micromamba || type -P mamba || type -P conda) ||
    go_without "no conda client was found; install micromamba and build again, or pass -Ducx.prefix=DIR"
  echo "[INFO] Fetching ${packages[0]} from conda-forge into $prefix"
  rm -rf "$prefix"
  "$client" create --yes --quiet --prefix "$prefix" --override-channels --channel conda-forge \
    "${packages[@]}" >"$log" 2>&1 ||
    go_without "${client##*/} could not fetch ${packages[0]} (see $log); retry, or pass -Ducx.prefix=DIR"
}

choose_prefix() {
  if [[ -n $given_prefix ]]; then
    prefix=$given_prefix
    [[ -f $prefix/lib/libucp.so.0 ]] || fail "ucx.prefix is $prefix, which has no lib/libucp.so.0."
    return
  fi
  [[ $(uname -sm) == "Linux x86_64" ]] ||
    go_without "this is $(uname -sm); build on Linux x86_64, or pass -Ducx.prefix=DIR"
  prefix=$kept_prefix
  mkdir -p "${prefix%/*}" ||
    go_without "${prefix%/*} cannot be created; set XDG_CACHE_HOME, or pass -Ducx.prefix=DIR"
  # Builds of several checkouts share the prefix. The lock lasts until this script ends.
  exec 9>"$prefix.lock"
  if type -P flock >/dev/null; then flock 9; fi
  has_packages || install_packages
}

# add ROLE ROOT PATH: bundles one library, if ROOT has it.
add() {
  local role=$1 source=$2/$3 copy=$bundle/$3
  [[ -f $source ]] || return 0
  mkdir -p "${copy%/*}"
  cp -L "$source" "$copy"
  chmod 644 "$copy"
  # A strip for another platform rejects the file and leaves it whole, which only costs space.
  if type -P strip >/dev/null; then strip --strip-unneeded "$copy" 2>/dev/null || true; fi
  echo "$role $3" >>"$bundle/index"
}

add_license() {
  mkdir -p "$licenses/${1##*/}"
  cp -R "$1/info/licenses/." "$licenses/${1##*/}"
}

add_ucx() {
  local root name
  root=$(package_dir ucx)
  if [[ -n $root ]]; then
    add_license "$root"
  else
    root=$prefix
    echo "[WARNING] UCX has $prefix compiled in and reads etc/ucx/ucx.conf there on every host: let only trusted users create that path."
  fi
  grep -qF "\$ORIGIN" "$root/lib/libucp.so.0" ||
    fail "The UCX in $prefix cannot be moved: link it with the run path \$ORIGIN:\$ORIGIN/.., or install it on every host and set spark.shuffle.faro.ucx.library=system."

  for name in ucm ucs uct ucp; do add core "$root" "lib/lib$name.so.0"; done
  add core "$root" lib/ucx/libuct_cma.so.0
  add cuda "$root" lib/ucx/libuct_cuda.so.0
  for name in ib ib_mlx5 ib_efa; do add rdma "$root" "lib/ucx/libuct_$name.so.0"; done

  # Ours comes first: a key after one of upstream's section headers would hold for one CPU only.
  mkdir -p "$bundle/etc/ucx"
  cp "$here/ucx.conf" "$bundle/etc/ucx/ucx.conf"
  [[ ! -f $root/etc/ucx/ucx.conf ]] || cat "$root/etc/ucx/ucx.conf" >>"$bundle/etc/ucx/ucx.conf"
  echo "core etc/ucx/ucx.conf" >>"$bundle/index"
}

# conda-forge's RDMA modules need a newer rdma-core than distributions ship.
add_verbs() {
  local verbs netlink name file
  verbs=$(package_dir rdma-core)
  netlink=$(package_dir libnl)
  if [[ -z $verbs || -z $netlink ]]; then
    echo "[WARNING] $prefix has no conda packages of rdma-core and libnl: RDMA will need each host's own."
    return
  fi
  add_license "$verbs"
  add_license "$netlink"
  add rdma "$netlink" lib/libnl-3.so.200
  add rdma "$netlink" lib/libnl-route-3.so.200
  add rdma "$verbs" lib/libibverbs.so.1
  add provider "$verbs" lib/libmlx5.so.1
  add provider "$verbs" lib/libefa.so.1
  for name in "${providers[@]}"; do
    # Some providers are links to a public library, whose run path holds only beside libibverbs.
    if [[ -f $verbs/lib/lib$name.so.1 ]]; then
      add provider "$verbs" "lib/lib$name.so.1"
    else
      for file in "$verbs/lib/libibverbs/lib$name"-rdmav*.so; do
        add provider "$verbs" "${file#"$verbs"/}"
      done
    fi
  done
}

mkdir -p "$target"
choose_prefix
inputs="$prefix $(cat "${BASH_SOURCE[0]}" "$here/ucx.conf" "$prefix/lib/libucp.so.0" | cksum)"
if [[ -f $bundle/index && -f $stamp && $(<"$stamp") == "$inputs" ]]; then exit 0; fi

remove_bundle
add_ucx
add_verbs
echo "$inputs" >"$stamp"
echo "[INFO] Bundled UCX from $prefix"
