# shellcheck shell=bash
# Shared by the commands in this folder: builds what is missing, then starts a main class.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
faro_jar=$root/shuffle-manager/target/faro-shuffle.jar
tools_jar=$root/tools/target/faro-tools.jar
spark_home=${SPARK_HOME:-$root/integration-tests/spark-3.5/target/home}
java=${JAVA_HOME:+$JAVA_HOME/bin/}java

fail() {
  echo "${0##*/}: $1" >&2
  exit 2
}

has_spark() {
  local core=("$spark_home"/jars/spark-core_*.jar)
  [[ -f ${core[0]} ]]
}

is_built() {
  [[ -f $faro_jar && -f $tools_jar ]] && has_spark || return 1
  # With a Spark of its own, this may be a copy on a host without Maven, whose file times mean little.
  [[ -n ${SPARK_HOME:-} ]] && return 0
  [[ -z $(find "$root"/pom.xml "$root"/*/pom.xml "$root"/*/src/main -newer "$tools_jar" -print -quit) ]]
}

build() {
  local modules=tools log=$root/tools/target/build.log
  [[ -n ${SPARK_HOME:-} ]] || modules+=,integration-tests/spark-3.5
  command -v mvn >/dev/null || fail "the jars must be built first, which needs Maven (mvn)"
  echo "Building Faro (the first build also downloads Spark)" >&2
  mkdir -p "${log%/*}"
  if ! (cd "$root" && mvn -B -Dmaven.test.skip -Dfaro.jarOnly -pl "$modules" -am pre-integration-test) >"$log" 2>&1; then
    grep -m 10 ERROR "$log" >&2 || true
    fail "the build failed; see $log"
  fi
}

# Answers --help and a mistyped option from the usage text, so that neither waits for a build.
check_option_names() {
  local text name
  text=$(usage)
  while (($#)); do
    name=${1%%=*}
    if [[ $1 == --help || $1 == -h ]]; then
      usage
      exit 0
    elif [[ $name == --* && $text == *$'\n'"  $name "[[:upper:]]* ]]; then
      [[ $1 == *=* ]] || shift
    elif [[ $1 != --* || $text != *$'\n'"  $1  "* ]]; then
      fail "unknown option '$1'; --help lists the options"
    fi
    shift || fail "$name needs a value"
  done
}

# launch MAIN_CLASS ARGUMENT...; the calling script defines usage.
launch() {
  local main=$1
  shift
  check_option_names "$@"
  command -v "$java" >/dev/null || fail "found no $java; install Java 17 or newer, or set JAVA_HOME"
  [[ -z ${SPARK_HOME:-} ]] || has_spark ||
    fail "SPARK_HOME is $SPARK_HOME, which has no jars/spark-core_*.jar; unset it to get Spark from Maven"
  is_built || build
  # In the C locale, Java cannot open a file whose name is not ASCII.
  [[ $(locale charmap 2>/dev/null) != ANSI_X3.4-1968 ]] || export LC_ALL=C.UTF-8
  exec "$java" -cp "$tools_jar:$faro_jar:$spark_home/jars/*" \
    -Dlog4j2.configurationFile=classpath:dev/faro/tools/cluster/log4j2.properties \
    -Dspark.home="$spark_home" -Dfaro.jar="$faro_jar" -Dfaro.tools.jar="$tools_jar" "$main" "$@"
}
