# shellcheck shell=bash
# Sourced by the suites whose clients are not in Java: runs a server for them, on free ports.
# shellcheck source=scripts/setup.sh
source "$(dirname "${BASH_SOURCE[0]}")/setup.sh"

# serving [FLAG...] -- COMMAND...: runs the command beside `hblite serve --memory FLAG...`, with
# $zookeeper_port and $thrift_port set.
serving() (serve_until_exit "$@")

serve_until_exit() {
  local flags=() ready
  while [[ $1 != -- ]]; do
    flags+=("$1")
    shift
  done
  exec 3< <(exec "$root/build/release/hblite" serve --memory \
    --zk-port 0 --rpc-port 0 --thrift-port 0 --http-port 0 "${flags[@]}")
  server=$!
  trap 'kill "$server"' EXIT
  read -r ready <&3 || exit
  [[ $ready =~ \"zookeeper\":([0-9]+).*\"thrift\":([0-9]+) ]] || exit
  # shellcheck disable=SC2034
  zookeeper_port=${BASH_REMATCH[1]} thrift_port=${BASH_REMATCH[2]}
  "${@:2}"
}
