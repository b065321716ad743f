#!/usr/bin/env bash
# Runs real Hadoop, which Howdah is checked against. It needs a JDK of 17 or later, Maven and iproute2, and becomes root
# to make network namespaces. Nothing listens outside them, and they have no route to anywhere else.
set -euo pipefail

usage() {
    cat >&2 <<'END'
Usage: scripts/reference.sh COMMAND
  build                 Fetch Hadoop, and compile the harness with every lint as an error
  java CLASS [ARG...]   Run howdah.reference.CLASS on a loopback device of its own
  cluster PLAN OUT      Run a plan's jobs on a master and four workers, and keep their records in the new folder OUT
  archive               Run a short plan, and archive the classes that it loads, so that JVMs start in half the time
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

as_root=()
((EUID == 0)) || as_root=(sudo --non-interactive env "PATH=$PATH")

run_class() {
    build
    # The jars lack HDFS's web pages, and its daemons do not start without their folders.
    mkdir -p "$built"/pages/webapps/{hdfs,datanode,static}
    classpath+=:$built/pages
    # The daemons' files stay in memory, so they go when the JVM ends, and HDFS needs no free disk.
    mkdir -p "$built/scratch"
    # shellcheck disable=SC2016  # The inner shell expands them.
    exec "${as_root[@]}" unshare --net --uts --mount sh -c \
        'hostname localhost && ip link set lo up && mount -t tmpfs -o size=1g tmpfs "$0" && exec "$@"' \
        "$built/scratch" java "${brief[@]}" "-Djava.io.tmpdir=$built/scratch" \
        --add-opens java.base/java.lang=ALL-UNNAMED -cp "$classpath" "howdah.reference.$1" "${@:2}"
}

# Takes the plan, the folder for its records, and options for every JVM.
run_cluster() {
    local status=0
    [[ -f $1 ]] || { echo "There is no plan $1." >&2 && exit 2; }
    mkdir "$2"
    "${as_root[@]}" unshare --pid --fork --kill-child --mount-proc --net \
        "$project/cluster/start.sh" "$1" "$2" "$built" "${brief[@]}" "${@:3}" || status=$?
    "${as_root[@]}" chown -R "$EUID" "$2"
    return "$status"
}

cluster() {
    local options=()
    build
    [[ ! $built/classes.jsa -nt $built/classpath ]] || options=("-XX:SharedArchiveFile=$built/classes.jsa")
    run_cluster "$1" "$2" "${options[@]}"
}

archive() {
    local work=$built/archive
    build
    rm -rf "$work"
    mkdir "$work"
    run_cluster "$project/cluster/plans/warm-up.txt" "$work/run" "-XX:DumpLoadedClassList=$work/%p.list"
    # A JVM that was killed leaves half a line.
    sed --separate '$d; s/ id: .*//' "$work"/*.list | awk '!seen[$0]++' >"$work/classes"
    java -Xshare:dump -XX:+UseSerialGC "-XX:SharedClassListFile=$work/classes" \
        "-XX:SharedArchiveFile=$built/classes.jsa" -cp "$(<"$built/classpath")" >"$work/log"
}

case ${1:-}:$# in
    build:1) build ;;
    cluster:3) cluster "$2" "$3" ;;
    archive:1) archive ;;
    java:1) usage ;;
    java:*) run_class "${@:2}" ;;
    *) usage ;;
esac
