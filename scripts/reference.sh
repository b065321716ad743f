#!/usr/bin/env bash
# Runs real Hadoop, which Howdah is checked against. It needs a JDK of 17 or later, Maven and iproute2, and becomes root
# to make network namespaces. Nothing listens outside them, and they have no route to anywhere else.
set -euo pipefail

usage() {
    cat >&2 <<'END'
Usage: scripts/reference.sh COMMAND
  build                 Fetch Hadoop, and compile the harness with every lint as an error
  java CLASS [ARG...]   Run howdah.reference.CLASS on a loopback device of its own
END
    exit 2
}

root=$(realpath "$(dirname "$0")/..")
project=$root/tests/reference
built=$(realpath -m "${CARGO_TARGET_DIR:-$root/target}/reference")

# These JVMs live for seconds, so the optimising compiler and a parallel collector cost more than they give.
brief=(-XX:TieredStopAtLevel=1 -XX:+UseSerialGC -XX:-UsePerfData)

build() {
    local sources
    mkdir -p "$built"
    if [[ ! $built/classpath -nt $project/pom.xml ]]; then
        MAVEN_OPTS="${brief[*]} ${MAVEN_OPTS:-}" mvn --quiet --batch-mode --file "$project/pom.xml" \
            dependency:build-classpath -Dmdep.outputFile="$built/classpath" >&2
        touch "$built/classpath"
    fi
    if [[ ! -f $built/harness.jar || -n $(find "$project/src" "$built/classpath" -newer "$built/harness.jar") ]]; then
        mapfile -t sources < <(find "$project/src" -name '*.java')
        rm -rf "$built/classes"
        # The two lints that are left out are about Hadoop's jars.
        javac "${brief[@]/#/-J}" --release 17 -proc:none -Xlint:all,-path,-classfile -Werror \
            -cp "$(<"$built/classpath")" -d "$built/classes" "${sources[@]}"
        jar "${brief[@]/#/-J}" --create --file "$built/harness.jar" -C "$built/classes" . \
            -C "$project/src/main/resources" .
    fi
    classpath=$built/harness.jar:$(<"$built/classpath")
}

as_root() {
    ((EUID == 0)) || exec sudo --non-interactive env "PATH=$PATH" "$@"
    exec "$@"
}

run_class() {
    build
    as_root unshare --net --uts sh -c 'hostname localhost && ip link set lo up && exec "$@"' sh \
        java "${brief[@]}" --add-opens java.base/java.lang=ALL-UNNAMED -cp "$classpath" "howdah.reference.$1" "${@:2}"
}

case ${1:-}:$# in
    build:1) build ;;
    java:1) usage ;;
    java:*) run_class "${@:2}" ;;
    *) usage ;;
esac
