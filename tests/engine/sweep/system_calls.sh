#!/usr/bin/env bash
# system_calls.sh HBLITE_SWEEP: the real file system must make the calls that the simulated one is
# credited with, in the same order. The zeros written ahead of the log are left out.
set -euo pipefail

folder=$(realpath "$(mktemp -d)")
trap 'rm -rf "$folder"' EXIT
root=$folder/root
mkdir "$root"
touch "$root/not-empty"

"$1" simulated-calls "$root" >"$folder/simulated"
# LeakSanitizer cannot run under a tracer.
ASAN_OPTIONS=detect_leaks=0 strace -y -z -s 8 -o "$folder/trace" \
  -e trace=%file,pwrite64,fsync,fdatasync "$1" real-calls "$root"
sed -En -e '/"(\\0){8}"/d' -e 's/^pwrite64/write/' \
  -e 's/^(write|fsync|fdatasync)\([0-9]+<([^>]*)>.*/\1 \2/p' \
  -e 's/^open[^"]*"([^"]*)".*O_CREAT.*/create \1/p' \
  -e 's/^(mkdir|rename|unlink)[^"]*"([^"]*)".*/\1 \2/p' "$folder/trace" |
  grep -F "$root" >"$folder/real"
# The simulator knows an open file by the name that it was made with.
sed -Ei 's/^((write|fdatasync) .*)\.new$/\1/' "$folder/simulated" "$folder/real"
diff "$folder/simulated" "$folder/real"
echo "system calls: $(wc -l <"$folder/real") in the simulator's order"
