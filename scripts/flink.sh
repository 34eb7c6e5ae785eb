# shellcheck shell=bash
# Sourced by the suites that run Flink.
# shellcheck source=scripts/java.sh
source "$(dirname "${BASH_SOURCE[0]}")/java.sh"

# run_flink CLASS ARGUMENT...: a class of tests/java/flink, with the jars that the example names.
run_flink() {
  local example=$root/examples/flink jars classes
  local log=$root/build/java/flink.log # The client prints a stack trace for each failure provoked.
  jars=$(classpath_of_pom flink "$(<"$example/pom.xml")")
  classes=$(compile flink "$jars" "$root/tests/java/flink" "$example/src/main/java")
  # For Kerberos, Hadoop 2 reads a class of the JDK's own.
  java -XX:+UseSerialGC -XX:TieredStopAtLevel=1 -cp "$classes" \
    --add-exports=java.security.jgss/sun.security.krb5=ALL-UNNAMED "hblite.flink.$1" "${@:2}" \
    2>"$log" || { tail -n 40 "$log" >&2 && return 1; }
}
