# shellcheck shell=bash
# shellcheck source=scripts/java.sh
source "$(dirname "${BASH_SOURCE[0]}")/../../scripts/java.sh"

# thrift_classpath: a whole standalone HBase, with its Thrift gateway and that gateway's client.
thrift_classpath() {
  classpath thrift "org.apache.hbase:hbase-server:$hbase_version" org.apache.hbase:hbase-thrift:2.6.1
}
