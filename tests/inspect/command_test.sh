#!/usr/bin/env bash
# Runs verify, salvage and dump on real folders, with the hblite binary that is its argument.
set -euo pipefail

hblite=$1
work=$(mktemp -d)
trap 'chmod -R u+w "$work"; rm -rf "$work"' EXIT
cd "$work"

# expect STATUS TEXT ARGUMENTS...: hblite exits so, and prints TEXT on stdout or stderr.
expect() {
  local output status=0
  output=$("$hblite" "${@:3}" 2>&1) || status=$?
  [[ $status == "$1" && $output == *"$2"* ]] && return
  echo "expected status $1 and '$2' from ${*:3}, not $status and: $output" >&2
  exit 1
}

"$hblite" shell data >/dev/null <<SCRIPT
create 't', 'f'
put 't', "a\e[2J", 'f:q', '$(printf '%070d' 7)', 10
flush 't'
put 't', 'b', 'f:q', 'kept', 10
SCRIPT
expect 0 'with 2 cells and 0 logged writes: no damage' verify data
expect 0 'lost nothing' verify data --salvage copy
expect 1 'copy is not empty' verify data --salvage copy
expect 1 'a salvage changes nothing there' verify data --salvage copy/../data/new
expect 1 'No such file' verify missing
[[ ! -e missing && ! -e data/new ]]

expect 0 "  'a\\x1B[2J' f:q 10 Put '$(printf '%064d' 0)'... (70 bytes) (write 1)" dump data/000004.sst
expect 0 "07' (write 1)" dump --whole data/000004.sst
expect 0 $' bytes\noffset 133: bloom filter of partition 0' dump --layout data/000004.sst
expect 0 $'table t (id 2), enabled\n    family f (id 3)' dump data/MANIFEST
expect 0 "1 cell, rows 'b' to 'b', timestamps 10 to 10, writes 2 to 2, a ROW bloom" dump data/MANIFEST
expect 2 'is actually a directory' dump data
expect 1 'is not named as' dump "$hblite"

printf X | dd of=data/000004.sst bs=1 seek=60 conv=notrunc status=none
chmod -R a-w data
before=$(ls -l --full-time data && cksum data/*)
expect 3 'damage: 000004.sst at offset 0: a bad checksum' verify data
expect 3 'hblite: 000004.sst at offset 0' dump data/000004.sst
expect 3 "lost: table t, family f, rows from 'a\\x1B[2J' before" verify data --salvage rescued
[[ $before == "$(ls -l --full-time data && cksum data/*)" ]]
expect 0 'value=kept' shell rescued <<<"scan 't'"
