#!/usr/bin/env bash
# The command under a file that was written for a real cluster. Takes the command's path.
set -euo pipefail
hblite=$1
root=$(cd "$(dirname "$0")/../.." && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
unset HBASE_HOME

# expect STATUS WORDS ARGUMENT...: the command ends so, and prints the words.
expect() {
  local status=0
  "$hblite" "${@:3}" >output 2>&1 || status=$?
  ((status == $1)) && [[ $(<output) == *"$2"* ]] && return
  echo "hblite ${*:3}: expected $1 and '$2', but got $status and: $(<output)" >&2
  exit 1
}

serve=(serve --memory --zk-port 0 --rpc-port 0 --exit-with-stdin)
exec </dev/null

mkdir production
cat >production/hbase-site.xml <<'END'
<configuration>
  <property name="hbase.rootdir" value="file:///${user.dir}/root"/>
  <property name="hbase.regionserver.ipc.address" value="no-such-address"/>
  <property name="zookeeper.znode.parent" value="/hbase-secure"/>
  <property name="hbase.server.keyvalue.maxsize" value="${small}" final="true"/>
  <property name="small" value="64"/>
  <property name="hbase.security.authorization" value="true"/>
  <property name="hbase.coprocessor.region.classes" value="com.acme.Index|1"/>
  <property name="hbase.security.authentication" value="kerberos"/>
  <property name="hbase.ipc.max.request.size" value="1g"/>
</configuration>
END
export HBASE_CONF_DIR=production
at=production/hbase-site.xml

# Nothing is served with less protection than the file asks for.
expect 1 "$at:8, $at:7: hbase.coprocessor.region.classes asks for the coprocessor com.acme.Index," \
  "${serve[@]}"
open=(-D hbase.security.authorization=false -D hbase.coprocessor.region.classes=)
expect 1 "$at:9: hbase.security.authentication is kerberos, but there is no keytab" \
  "${serve[@]}" "${open[@]}"
expect 1 "must be simple or kerberos" "${serve[@]}" --no-env -D hbase.security.authentication=krb
expect 0 '{"zookeeper":' "${serve[@]}" --no-env
open+=(-D hbase.security.authentication=simple)
expect 0 "Read $at. Keys set: 9; with no effect: 5" "${serve[@]}" "${open[@]}" --write-conf a/b
[[ ! -e root ]]

# What it writes is where it listened, and it replaces only its own file.
port=$(grep -oP '"zookeeper":\K\d+' output)
expect 0 "clientPort = $port  (a/b/hbase-site.xml:" config --no-env --conf-dir a/b
expect 0 "zookeeper.znode.parent = /hbase-secure" config --no-env --conf-dir a/b
expect 0 "hbase.zookeeper.quorum = 127.0.0.1" config --no-env --conf-dir a/b
expect 0 '{"zookeeper":' "${serve[@]}" --no-env --write-conf a/b -D 'zookeeper.znode.parent=/<&>'
expect 0 "zookeeper.znode.parent = /<&>" config --no-env --conf-dir a/b
expect 1 "was not written by hblite" "${serve[@]}" --no-env --write-conf production
grep -q com.acme.Index $at

# The ports come from keys, unless flags give them.
ports=(-D hbase.zookeeper.property.clientPort=0 -D hbase.regionserver.port=0)
expect 0 '{"zookeeper":' serve --memory --no-env --exit-with-stdin "${ports[@]}"
[[ $(<output) != *:2181,* && $(<output) != *:16020,* ]]
expect 1 "hbase.regionserver.port must be" config --no-env -D hbase.regionserver.port=65536

# The tools obey the file too.
printf '%s\n' "create 't', 'f'" "put 't', 'r', 'f:q', '$(printf %080d 0)'" >script
expect 1 "64" shell --memory script
expect 1 "asks for the coprocessor com.acme.Index, which hblite lacks" shell --memory script
expect 0 "" shell --memory script -D hbase.server.keyvalue.maxsize=1k
expect 0 "" shell --memory script -D small=1k
expect 0 "" shell --memory script --no-env

expect 0 "# These take effect
hbase.server.keyvalue.maxsize = 2k  (-D)
    read as 2048
    overrode \${small}  ($at:5)
    overrode 10485760  (default)
    made final  ($at:5)

# These have no effect
hbase.regionserver.ipc.address = no-such-address  ($at:3)
    --bind decides" config "${open[@]}" -D hbase.server.keyvalue.maxsize=2k \
  hbase.server.keyvalue.maxsize hbase.regionserver.ipc.address

# A range that only the server knows.
sed -i s/1g/2g/ $at
expect 1 "$at:10: hbase.ipc.max.request.size must be a whole number from 1 to" \
  "${serve[@]}" "${open[@]}"
expect 1 "Cannot read nowhere/hbase-site.xml: No such file" shell --memory --conf-dir nowhere

# A key that the source reads must be known, or a file could not set it. The exceptions are a
# table's or a namespace's attributes, and keys that are only written.
key='"\K(hbase|hblite|zookeeper)\.[\w.-]+\.[\w-]+(?=")'
others='^hbase\.(pb|store\.file-tracker|hstore\.(engine|datatiering)|client\.bootstrap)\.|^hblite\.init\.'
keys_in() { grep -rhoP "$key" --include='*.cc' --include='*.h' "${@/#/$root/}" | sort -u; }
unknown=$(comm -23 <(keys_in api cli client inspect master region server) <(keys_in config) |
  grep -vP "$others" || true)
[[ -z $unknown ]] || { echo "config/keys.cc lacks: $unknown" >&2 && exit 1; }
