# shellcheck shell=bash
# Sourced by the suites that run Java: fetches jars, and compiles a folder against them.
# shellcheck source=scripts/setup.sh
source "$(dirname "${BASH_SOURCE[0]}")/setup.sh"

need java

# The release that judges hblite's behaviour.
hbase_version=2.6.4-hadoop3

# dependency GROUP:ARTIFACT:VERSION[:CLASSIFIER]: as a POM spells it.
dependency() {
  local group artifact version classifier
  IFS=: read -r group artifact version classifier <<<"$1"
  echo "<dependency><groupId>$group</groupId><artifactId>$artifact</artifactId>"
  echo "<version>$version</version><classifier>$classifier</classifier></dependency>"
}

# classpath NAME COORDINATE...: prints the jars of the coordinates and of all that they depend on.
classpath() {
  local coordinate
  classpath_of_pom "$1" "$(
    echo "<project><modelVersion>4.0.0</modelVersion>"
    echo "<groupId>hblite</groupId><artifactId>jars</artifactId><version>0</version><dependencies>"
    for coordinate in "${@:2}"; do dependency "$coordinate"; done
    echo "</dependencies></project>"
  )"
}

# classpath_of_pom NAME TEXT: the same for a whole POM. Maven runs only when the set of that name is
# new or has changed, or one of its jars is gone.
classpath_of_pom() {
  local folder=$root/build/java/jars/$1 pom=$2
  if [[ ! -s $folder/classpath || $pom != "$(<"$folder/pom.xml")" ]] ||
    ! xargs -a "$folder/classpath" -d : ls >/dev/null 2>&1; then
    mkdir -p "$folder"
    rm -f "$folder/classpath"
    echo "$pom" >"$folder/pom.xml"
    mvn --batch-mode --quiet --file "$folder/pom.xml" -Dmdep.outputFile="$folder/classpath" \
      org.apache.maven.plugins:maven-dependency-plugin:3.6.1:build-classpath >&2 </dev/null ||
      return
  fi
  cat "$folder/classpath"
}

# hbase_classpath: a whole standalone HBase, with its client.
hbase_classpath() { classpath hbase "org.apache.hbase:hbase-server:$hbase_version"; }

# compile NAME CLASSPATH FOLDER...: compiles tests/java/support and the folders, unless nothing has
# changed. Prints the classpath to run them with, on which the folders' other files are resources.
compile() {
  local classes=$root/build/java/classes/$1 jars=$2 sources stamp
  shift 2
  mapfile -t sources < <(find "$root/tests/java/support" "$@" -name '*.java' | sort)
  stamp=$(cat "${sources[@]}" - <<<"$jars" | cksum)
  if [[ ! -f $classes/stamp || $stamp != "$(<"$classes/stamp")" ]]; then
    rm -rf "$classes"
    mkdir -p "$classes"
    # The three that are off complain of the jars, not of our code.
    javac -J-XX:TieredStopAtLevel=1 -Xlint:all,-path,-processing,-classfile -Werror -proc:none \
      -encoding UTF-8 -cp "$jars" -d "$classes" "${sources[@]}" >&2 || return
    echo "$stamp" >"$classes/stamp"
  fi
  echo "$classes:$(realpath "$root/tests/java/support" "$@" | tr '\n' :)$jars"
}
