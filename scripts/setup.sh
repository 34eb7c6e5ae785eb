# shellcheck shell=bash
# Sourced by the other scripts: installs what is missing, and builds.
set -euo pipefail

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)

# need GROUP...: installs the Debian packages that scripts/packages.txt lists for the groups.
need() {
  local group package packages=() missing=() as_root=()
  for group in "$@"; do
    mapfile -t -O "${#packages[@]}" packages \
      < <(awk -v group="$group" '$1 == group { print $2 }' "$root/scripts/packages.txt")
  done
  if ! command -v apt-get >/dev/null; then
    echo "hblite: no apt-get here. If the build fails, install your system's ${packages[*]}" >&2
    return
  fi
  for package in "${packages[@]}"; do
    [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed ]] ||
      missing+=("$package")
  done
  ((${#missing[@]})) || return 0
  echo "hblite: installing ${missing[*]}" >&2
  ((EUID == 0)) || as_root=(sudo)
  "${as_root[@]}" apt-get update -qq >&2 </dev/null
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
    apt-get install -y -qq --no-install-recommends "${missing[@]}" >&2 </dev/null
}

# configure PRESET [-DOPTION...]: quiet unless it fails.
configure() {
  local output
  output=$(cmake -S "$root" --preset "$@" 2>&1) || { echo "$output" >&2 && return 1; }
}

# build PRESET [TARGET...]: progress goes to stderr, which leaves stdout to the program.
build() {
  local folder=$root/build/$1
  [[ -f $folder/build.ninja ]] || configure "$1"
  shift
  ninja -C "$folder" -n "$@" | grep -q 'no work to do' ||
    ninja -C "$folder" -j "$(getconf _NPROCESSORS_ONLN)" "$@" >&2 </dev/null
}
