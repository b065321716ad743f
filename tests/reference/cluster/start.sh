#!/usr/bin/env bash
# Starts the cluster, runs the plan $1 on it, and leaves the results in the folder $2. scripts/reference.sh calls this as
# the first process of new process, mount and network namespaces, so whatever it makes or starts goes when it ends.
# $3 is the folder of the built harness, and the other arguments are options for every JVM.
set -euo pipefail
(($$ == 1)) || { echo "Run this through scripts/reference.sh." >&2 && exit 2; }
trap 'exit 130' INT TERM

plan=$1 out=$2 built=$3
here=$(realpath "$(dirname "$0")")
home=/run/hadoop
workers=(worker1 worker2 worker3 worker4)
JAVA_HOME=$(dirname "$(dirname "$(realpath "$(command -v java)")")")
export JAVA_HOME HADOOP_HOME=$home MALLOC_ARENA_MAX=2

# Eleven JVMs here and at most eight in containers, with heaps of 200 MiB or less, and 768 MiB of files, take under 7 GiB.
limits=(-XX:MaxMetaspaceSize=96m -XX:ReservedCodeCacheSize=32m -XX:MaxDirectMemorySize=64m -XX:+ExitOnOutOfMemoryError)

# Hadoop sees only paths under /run, so its histories and configurations say nothing of the machine.
install_hadoop() {
    local jars
    mount -t tmpfs -o size=768m tmpfs /run
    mkdir -p "$home"/{lib,bin,tmp} "$out/logs"
    cp -r "$here/conf" "$built/harness.jar" "$home"
    # The jars lack HDFS's web pages, and its daemons do not start without their folders.
    mkdir -p "$home"/conf/webapps/{hdfs,datanode,static}
    mapfile -t jars < <(tr : '\n' <"$built/classpath")
    ln -s "${jars[@]}" "$home/lib"
    jars=("${jars[@]/#*\//$home/lib/}")
    printf '%s\n' "$@" "${limits[@]}" -Djava.net.preferIPv4Stack=true --add-opens=java.base/java.lang=ALL-UNNAMED \
        -cp "$(IFS=: && echo "${jars[*]}"):$home/harness.jar:$home/conf" >"$home/jvm.options"
}

connect_hosts() {
    local address host
    mount --bind "$here/hosts" /etc/hosts
    # Each poll of the sockets reads the whole hash table, which is as large as the machine's unless this is set.
    [[ ! -e /proc/sys/net/ipv4/tcp_child_ehash_entries ]] || echo 1024 >/proc/sys/net/ipv4/tcp_child_ehash_entries
    ip link add switch up type bridge
    while read -r address host; do
        ip netns add "$host"
        ip link add name "$host" up master switch type veth peer name eth0 netns "$host"
        ip -n "$host" address add "$address/16" dev eth0
        ip -n "$host" link set eth0 up
        ip -n "$host" link set lo up
    done < <(grep -v localhost "$here/hosts")
}

# Becomes a JVM on the host $1.
java_on() {
    # shellcheck disable=SC2016
    exec ip netns exec "$1" unshare --uts sh -c 'hostname "$0" && exec "$@"' "$1" \
        java "@$home/jvm.options" -Xmx128m "-Djava.io.tmpdir=$home/tmp" \
        "-Dhadoop.tmp.dir=$home/$1" "-Dyarn.log.dir=$home/$1" "${@:2}"
}

daemon() {
    java_on "$1" "-Dlog4j.configuration=file:$here/daemon-log4j.properties" "org.apache.hadoop.$2" "${@:3}" \
        >>"$out/logs/$1-${2##*.}.log" 2>&1 &
}

install_hadoop "${@:4}"
connect_hosts
daemon master yarn.server.resourcemanager.ResourceManager
daemon master hdfs.server.namenode.NameNode -format
wait $!
daemon master hdfs.server.namenode.NameNode
for worker in "${workers[@]}"; do
    daemon "$worker" hdfs.server.datanode.DataNode
    daemon "$worker" yarn.server.nodemanager.NodeManager
done

status=0
java_on master howdah.reference.cluster.Plan "$plan" "$out" "$here/capture.sh" "${workers[@]}" \
    >"$out/logs/client.log" &
client=$!
wait -n -p ended || status=$?
if [[ ${ended:-} != "$client" ]]; then
    echo "A daemon has ended. See $out/logs." >&2
    status=1
fi
((status == 0)) || (cd "$home" && cp -r --parents ./*/userlogs "$out/logs") || true

mapfile -t running < <(jobs -pr)
kill -KILL "${running[@]}"
wait 2>/dev/null
exit "$status"
