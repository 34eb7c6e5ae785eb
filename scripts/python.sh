# shellcheck shell=bash
# Sourced by the suites that run Python: makes virtual environments under build/.
# shellcheck source=scripts/setup.sh
source "$(dirname "${BASH_SOURCE[0]}")/setup.sh"

# The releases that more than one suite asks for.
# shellcheck disable=SC2034
happybase=happybase==1.3.0 pytest=pytest==9.2.0

need python

# venv NAME PACKAGE==VERSION...: prints the folder of an environment that holds the packages.
# pip runs only when the set of that name is new or has changed.
venv() {
  local folder=$root/build/python/$1
  shift
  if [[ ! -x $folder/bin/python || ! -f $folder/pins || $* != "$(<"$folder/pins")" ]]; then
    python3 -m venv --clear "$folder" >&2 || return
    "$folder/bin/python" -m pip install --quiet --no-compile "$@" >&2 </dev/null || return
    echo "$*" >"$folder/pins"
  fi
  echo "$folder"
}
