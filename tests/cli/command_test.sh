#!/usr/bin/env bash
# Runs the hblite binary that is its argument as people do: restarts, pipes, signals, a terminal.
set -uo pipefail

hblite=$1
work=$(mktemp -d)
trap 'jobs -p | xargs -r kill; rm -rf "$work"' EXIT
cd "$work" || exit
export HOME=$work
unset HBLITE_HISTORY

fail() {
  echo "${FUNCNAME[2]}: $*" >&2
  exit 1
}

# expect STATUS TEXT COMMAND...: it exits so, and prints TEXT on stdout or stderr.
expect() {
  local output status=0
  output=$("${@:3}" 2>&1) || status=$?
  [[ $status == "$1" && $output == *"$2"* ]] ||
    fail "expected status $1 and '$2' from ${*:3}, not $status and: $output"
}

# start COMMAND...: runs it in the background, for `send`, `await` and `finish`.
start() {
  rm -f input output
  mkfifo input output
  env --default-signal=INT "$@" <input >output 2>&1 &
  pid=$!
  exec 3>input 4<output
}

send() { printf '%b' "$1" >&3; }

await() {
  local seen='' c
  until [[ $seen == *"$1"* ]]; do
    IFS= read -r -N 1 -t 20 -u 4 c || fail "expected '$1', not: $seen"
    seen+=$c
  done
}

finish() {
  local status=0
  wait "$pid" || status=$?
  exec 3>&- 4<&-
  [[ $status == "$1" ]] || fail "expected status $1, not $status"
}

# Its writes last only if the store is closed.
unlogged="create 't', 'f', DURABILITY => 'SKIP_WAL'"

test_usage() {
  expect 0 'hblite 0.' "$hblite" --version
  expect 2 'shell' "$hblite"
  expect 2 'either DIR or --memory' "$hblite" shell
  expect 2 'either DIR or --memory' "$hblite" shell --memory store script
  expect 2 '-D takes key=value' "$hblite" shell --memory -D key
  expect 1 'Cannot read the script missing: No such file' "$hblite" shell unmade missing
  expect 1 'Is a directory' "$hblite" shell unmade .
  expect 1 '' test -e unmade
  expect 2 "no command 'server'" "$hblite" server data
  expect 0 'verify' "$hblite" help
  expect 2 'Python package' "$hblite" iceberg job.toml
  expect 1 'looks like an address' "$hblite" shell box.test:2181 </dev/null
  expect 1 'looks like an address' "$hblite" export 127.0.0.1 t out.csv
  expect 0 '' "$hblite" shell ./box.test:2181 </dev/null
  expect 0 '' "$hblite" shell monday-16:45 </dev/null
  expect 3 '' "$hblite" shell --memory <<<$'exit 3\nnot reached'
  expect 1 'at most 64 MiB' "$hblite" shell --memory /dev/zero
}

test_restart() {
  printf '%s\n' "create 't', 'f'" "put 't', 'flushed', 'f:q', 'one', 1" "flush 't'" \
    "put 't', 'logged', 'f:q', 'two', 2" >setup.rb
  expect 0 $'Created table t\nTook 0.' "$hblite" shell restart setup.rb
  expect 0 'ROW  COLUMN+CELL
 flushed column=f:q, timestamp=1, value=one
 logged column=f:q, timestamp=2, value=two
2 row(s)' "$hblite" shell -D hbase.shell.timestamp.format.epoch=true restart <<<"scan 't'"
  expect 1 'ERROR: setup.rb:1: Table already exists: t!' "$hblite" shell restart setup.rb
  expect 0 'Created table t' "$hblite" shell --memory --memory-budget 8MiB setup.rb
}

test_backup() {
  expect 0 '' "$hblite" shell original <<<"$unlogged; put 't', 'r', 'f:q', 'kept'; snapshot 't', 's'"
  expect 0 '' "$hblite" backup original copy
  expect 1 'copy' "$hblite" backup original copy
  expect 2 'DIR is required' "$hblite" backup original
  expect 1 'There is no store in typo' "$hblite" backup typo unwanted
  start "$hblite" shell original
  send "deleteall 't', 'r'\n"
  await Took
  expect 1 '--backup-dir' "$hblite" backup original unwanted
  send 'exit\n'
  finish 0
  expect 1 '' test -e typo -o -e unwanted
  rm -r original
  expect 0 'value=kept' "$hblite" shell copy <<<"scan 't'"
  expect 0 'value=kept' "$hblite" shell copy <<<"clone_snapshot 's', 'u'; scan 'u'"
}

test_script_stops_at_its_first_error() {
  expect 1 'ERROR: stdin:4: Unknown table u!' "$hblite" shell stops <<<"$unlogged
put 't', 'before', 'f:q', 'v'

put 'u', 'r', 'f:q', 'v'
put 't', 'after', 'f:q', 'v'"
  expect 0 $'Current count: 1, row: before\n1 row(s)' "$hblite" shell stops <<<"count 't', 1"
}

test_signals_lose_nothing() {
  local signal
  for signal in INT TERM HUP KILL; do
    start "$hblite" shell $signal
    if [[ $signal == KILL ]]; then send "create 't', 'f'\n"; else send "$unlogged\n"; fi
    send "incr 't', 'r', 'f:n', 7\n"
    await 'COUNTER VALUE = 7'
    expect 1 "$signal" "$hblite" shell $signal </dev/null # The folder is locked.
    kill -$signal "$pid"
    finish $((128 + $(kill -l $signal))) 2>/dev/null
    expect 0 'COUNTER VALUE = 8' "$hblite" shell $signal <<<"incr 't', 'r', 'f:n'"
  done
}

test_lost_output_loses_no_command() {
  {
    echo "$unlogged"
    seq -f "put 't', 'row%g', 'f:q', 'v'" 10000
    echo "scan 't'; put 't', 'last', 'f:q', 'v'"
  } >load.rb
  # shellcheck disable=SC2016
  expect 141 'Created table t' bash -o pipefail -c '"$0" shell piped load.rb | head -1' "$hblite"
  expect 0 '10001 row(s)' "$hblite" shell piped <<<"count 't'"
  # shellcheck disable=SC2016
  expect 1 'Could not write the output' bash -c '"$0" shell --memory >/dev/full' "$hblite" <<<list
}

test_terminal() {
  start TERM=xterm LC_ALL=C script -qec "exec '$hblite' shell terminal" /dev/null
  enter() {
    await "${2:-hblite> }"
    send "$1"
  }
  enter "scan 'u'\n"
  await 'ERROR: Unknown table u!'
  enter "create 't',\n"
  enter "\t'f', DURABILITY => 'SKIP_WAL'\n" '* '
  await 'Created table t'
  enter "put 't', 'abandoned',\n"
  enter "'f:q'" '* '
  enter '\003' "'f:q'"
  await 'Interrupted'
  enter "ncr 't', 'é', 'f:n'\001i\n" # Ctrl-A goes to the start of the line.
  await 'COUNTER VALUE = 1'
  enter '\033[A\n' # The up arrow recalls it.
  await 'COUNTER VALUE = 2'
  enter '\004'
  finish 0
  expect 0 $'row: \\xC3\\xA9\n1 row(s)' "$hblite" shell terminal <<<"count 't', 1"
}

test_terminal_completes_and_remembers() {
  local run=(TERM=xterm script -qec "exec '$hblite' shell completing" /dev/null)
  start "${run[@]}"
  await 'hblite> '
  send "create 'users', 'f'; create 'usage', 'f'; put\t'users', 'ann', 'f:q', 'pasted tab'\n"
  await Took && await Took && await Took && await 'hblite> '
  # Each tab waits for the screen, or the keys behind it would make it look pasted.
  send 'ge\t' && await t
  send ' \t' && await "'us"
  send '\t' && await 'usage  users' && await 'hblite> ' # It lists both, and draws the line again.
  send 'e\t' && await "rs'"
  send ", '\t" && await "ann'"
  send ', VERS\t' && await '=>'
  send '2\n' && await 'value=pasted tab'
  await 'hblite> '
  send "disable_all 'usa.*'\n" && await '(y/n)?'
  send 'y\n' && await '1 tables successfully disabled'
  await 'hblite> '
  send 'help\n' && await 'truncate_preserve' && await 'hblite> '
  send '\004'
  finish 0
  expect 0 600 stat -c %a .hblite_history

  start "${run[@]}"
  await 'hblite> '
  send '\022VERSIONS' && await "get 'users'" # Ctrl-R searches what the last run left.
  send '\005\n' && await 'value=pasted tab'
  await 'hblite> '
  send 'exit\n'
  finish 0
}

test_serve_runs_its_init_script_before_it_is_ready() {
  local serve=("$hblite" serve --zk-port 0 --rpc-port 0 --exit-with-stdin)
  echo "create 't', 'f'; put 't', 'r', 'f:q', 'seeded'" >init.rb
  expect 1 'Cannot read the script absent.rb' "${serve[@]}" unserved --init absent.rb
  expect 1 '' test -e unserved
  "${serve[@]}" served --init init.rb >ready 2>log </dev/null
  expect 0 '{"zookeeper":' head -c 13 ready
  expect 0 'Created table t' cat log
  expect 0 'value=seeded' "$hblite" shell served <<<"scan 't'"
  expect 0 '' "$hblite" shell served <<<"put 't', 'r', 'f:q', 'changed'"
  expect 0 'has set this store up before' "${serve[@]}" served --init init.rb </dev/null
  expect 0 'value=changed' "$hblite" shell served <<<"scan 't'"

  echo "create 'u', 'f'" >>init.rb
  expect 1 'has not run to its end' "${serve[@]}" served --init init.rb </dev/null
  "${serve[@]}" served --init init.rb >ready 2>log </dev/null
  expect 0 'init.rb:1: Table already exists: t!' cat log
  expect 1 '' test -s ready

  echo "incr 't', 'starts', 'f:n'" >each.rb
  expect 0 'VALUE = 1' "${serve[@]}" served --init each.rb </dev/null
  expect 0 'VALUE = 2' "${serve[@]}" served --init each.rb </dev/null
}

test_import_and_export() {
  printf 'id,name,age\nann,=1+1,30\nbob,"B, ob",\n' >people.csv
  local import=("$hblite" import moved people people.csv --key id --family f)
  expect 1 "people.csv:2: 'name' has the type int" "${import[@]}" --type name=int
  expect 1 'There is no store in moved' "$hblite" export moved people out.csv
  expect 1 '' test -e moved -o -e out.csv
  mkdir moved
  expect 1 'has the type int' "${import[@]}" --type name=int
  expect 0 '' rmdir moved
  expect 0 $'Created table people with \'f\'\nImported 2 line(s) with 3 cell(s)' \
    "${import[@]}" --type age=int
  expect 0 $'HBASE_ROW_KEY,f:age:int,f:name\nann,30,\'=1+1\nbob,,"B, ob"' \
    "$hblite" export moved people - --format csv --type f:age=int
  expect 0 'Line 2 has the key Total' "$hblite" import moved sums - --format csv \
    --columns HBASE_ROW_KEY,f:n <<<$'a,1\nTOTAL,1'
  expect 1 'Give --format' "$hblite" export moved people out.xlsx
  expect 1 "store's own folder" "$hblite" export moved people moved/MANIFEST --format csv
  expect 1 'Cannot write /dev/full: No space' "$hblite" export moved people /dev/full --format csv
  "$hblite" export moved people - --format jsonl 2>/dev/null |
    expect 0 'Imported 2' "$hblite" import piped_in app:copy - --format jsonl || exit
  expect 0 'value=30' "$hblite" shell piped_in <<<"get 'app:copy', 'ann', 'f:age:toInt'"
  expect 0 'Checking [###' script -qec "${import[*]}" /dev/null

  start "$hblite" import stopped t - --format csv --columns HBASE_ROW_KEY,f:q
  seq -f 'row%g,v' 100000 >&3 # More than a pipe holds, so it is reading by now.
  kill -INT "$pid"
  await Interrupted
  finish 130
  expect 1 '' test -e stopped
}

for name in $(compgen -A function test_); do "$name"; done
