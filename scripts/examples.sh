# shellcheck shell=bash
# Sourced by the suites that use hblite from outside the checkout: copies the examples to a
# temporary folder, $work, and builds them there.
# shellcheck source=scripts/serve.sh
source "$(dirname "${BASH_SOURCE[0]}")/serve.sh"

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cp -r "$root/examples/." "$work"

expect() {
  [[ $1 == "$2" ]] || { echo "Expected '$2', not '$1'" >&2 && exit 1; }
  echo "$1"
}

# configure_example NAME [-DOPTION...]: into an empty $work/NAME/build.
configure_example() {
  rm -rf "$work/$1/build"
  quietly cmake -S "$work/$1" -B "$work/$1/build" -G Ninja "${@:2}"
}

# run_quickstart PROGRAM: the second run finds the first one's version too.
run_quickstart() (
  cd "$(mktemp -d -p "$work")" || exit
  "$1" >/dev/null
  expect "$("$1" | grep -c '^node1 m:cpu = 85.5 at ') versions" "2 versions"
)

# use_installed PREFIX: builds and runs the examples against the hblite there.
use_installed() (
  local prefix=$1 data=/usr/share/unicode/UnicodeData.txt example
  cd "$work" || exit
  if grep -rlF "$root/" "$prefix" --include '*.cmake'; then
    echo "The installed package refers to the checkout" >&2
    exit 1
  fi

  for example in quickstart unicode cluster; do
    configure_example $example -DCMAKE_PREFIX_PATH="$prefix" -DCMAKE_CXX_FLAGS="-Wall -Wextra -Werror"
    grep -qF "hblite_DIR:PATH=$prefix/" $example/build/CMakeCache.txt ||
      { echo "CMake found another hblite than the one in $prefix" >&2 && exit 1; }
    quietly ninja -C $example/build
  done
  run_quickstart "$work/quickstart/build/quickstart"

  # The same program on a server; and an app that only embeds has none of the client in it.
  # shellcheck disable=SC2317
  connect() { cluster/build/quickstart "hbase+zk://127.0.0.1:$zookeeper_port"; }
  expect "$(serving -- connect | cut -d ' ' -f 1-4)" "node1 m:cpu = 85.5"
  expect "$(nm -C quickstart/build/quickstart | grep -c 'hblite::\(client\|wire\)') symbols" "0 symbols"

  rm -rf store
  expect "$(unicode/build/unicode $data store)" \
    "Read back all 15 fields of $(wc -l <$data) characters"

  # The installed command reads what the app wrote.
  expect "$("$prefix/bin/hblite" shell store <<<'get "characters", "\x00\x00\x26\x03", "name:current"' |
    grep -o 'value=.*')" "value=SNOWMAN"
)
