# shellcheck shell=bash
# Sourced by the suites that need Kerberos: a throw-away KDC on loopback, for the realm HBLITE.TEST.
# shellcheck source=scripts/setup.sh
source "$(dirname "${BASH_SOURCE[0]}")/setup.sh"

need kerberos test
PATH=$PATH:/usr/sbin

# start_kdc FOLDER: keeps all its files there, and points this shell's Kerberos and JVMs at them.
# FOLDER gets hbase.keytab (hbase/localhost), master.keytab (master/localhost), alice.keytab, and
# two whose keys the KDC never issued: wrong-hbase.keytab and wrong-alice.keytab. There is no ticket
# until `kinit`. The caller must run stop_kdc.
start_kdc() {
  local folder=$1 port principal
  mkdir -p "$folder"
  port=$(python3 -c 'import socket; print(socket.create_server(("127.0.0.1", 0)).getsockname()[1])')
  export KRB5_CONFIG=$folder/krb5.conf KRB5_KDC_PROFILE=$folder/krb5.conf
  export KRB5CCNAME=FILE:$folder/tickets KRB5RCACHEDIR=$folder
  export KRB5_KTNAME=FILE:$folder/none KRB5_CLIENT_KTNAME=FILE:$folder/none
  export JDK_JAVA_OPTIONS="${JDK_JAVA_OPTIONS:-} -Djava.security.krb5.conf=$KRB5_CONFIG"
  cat >"$KRB5_CONFIG" <<END
[libdefaults]
  default_realm = HBLITE.TEST
  dns_lookup_kdc = false
  dns_lookup_realm = false
  dns_uri_lookup = false
  dns_canonicalize_hostname = false
  rdns = false
  udp_preference_limit = 1
[realms]
  HBLITE.TEST = {
    kdc = 127.0.0.1:$port
    kdc_listen = 127.0.0.1:$port
    kdc_tcp_listen = 127.0.0.1:$port
    database_name = $folder/principals
    key_stash_file = $folder/stash
    acl_file = $folder/acl
  }
[logging]
  default = FILE:$folder/kdc.log
END
  {
    kdb5_util create -s -P throw-away
    # Each ktadd makes a new key of the version given, and the KDC forgets the one before.
    for principal in hbase/localhost master/localhost alice; do
      echo "addprinc -randkey $principal"
      echo "ktadd -k $folder/wrong-${principal%/*}.keytab $principal"
      echo "modprinc -kvno 1 $principal"
      echo "ktadd -k $folder/${principal%/*}.keytab $principal"
    done | kadmin.local -p admin
    # This returns once the port is open.
    krb5kdc -P "$folder/kdc.pid"
  } >"$folder/setup.log" 2>&1 || { cat "$folder"/*.log >&2 && return 1; }
  kdc_folder=$folder
  KRB5CCNAME=MEMORY: kinit -k -t "$folder/alice.keytab" alice
}

stop_kdc() { [[ -z ${kdc_folder:-} ]] || kill "$(<"$kdc_folder/kdc.pid")"; }
