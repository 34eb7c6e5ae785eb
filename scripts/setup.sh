# shellcheck shell=bash
# Sourced by the other scripts: installs what is missing, and builds.
set -euo pipefail

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
# shellcheck disable=SC2034
hblite_version=$(sed -n 's/^project(hblite VERSION \([0-9.]*\).*/\1/p' "$root/CMakeLists.txt")

# quietly COMMAND...: shows its output only if it fails.
quietly() {
  local output
  output=$("$@" 2>&1 </dev/null) || { echo "$output" >&2 && return 1; }
}

# packages_of GROUP...: prints the Debian packages that scripts/packages.txt lists for the groups.
packages_of() {
  awk -v groups=" ${*/#build/build engine} " 'NF && index(groups, " " $1 " ") { print $2 }' \
    "$root/scripts/packages.txt"
}

# need GROUP...: installs those of them that are missing.
need() {
  local package packages missing=() as_root=()
  mapfile -t packages < <(packages_of "$@")
  if ! command -v apt-get >/dev/null; then
    [[ -x $root/build/release/hblite && $* == build ]] ||
      echo "hblite: no apt-get here. If this fails, install your system's ${packages[*]}" >&2
    return
  fi
  for package in "${packages[@]}"; do
    [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed ]] ||
      missing+=("$package")
  done
  ((${#missing[@]})) || return 0
  ((EUID == 0)) || as_root=(sudo)
  if ((EUID != 0)) && ! command -v sudo >/dev/null; then
    echo "hblite: there is no sudo here. As root, run: apt-get install ${missing[*]}" >&2
    return 1
  fi
  echo "hblite: installing ${missing[*]}" >&2
  quietly "${as_root[@]}" apt-get update -qq
  quietly "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
    apt-get install -y -qq --no-install-recommends "${missing[@]}"
}

# configure PRESET [-DOPTION...]
configure() { quietly cmake -S "$root" --preset "$@"; }

# build PRESET [TARGET...]: progress goes to stderr, which leaves stdout to the program. With nothing
# to do, it says nothing.
build() {
  local folder=$root/build/$1 jobs=${CMAKE_BUILD_PARALLEL_LEVEL:-$(getconf _NPROCESSORS_ONLN)}
  [[ -f $folder/build.ninja ]] || configure "$1"
  shift
  ninja -C "$folder" -j "$jobs" "$@" </dev/null |
    sed -uE '/^ninja: (Entering|no work)|Re-checking globbed/d' >&2
}
