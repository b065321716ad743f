#!/usr/bin/env bash
# Makes tests/formats/VERSION: a sample of every format that Howdah stores and reads back, from synthetic input.
# Run it for each release. The samples of earlier releases stay, and `cargo test --test formats` opens them all.
#
#   scripts/make-format-samples.sh PROGRAM
set -euo pipefail
howdah=$(realpath "${1:?name the howdah executable}")
samples=$(realpath "$(dirname "$0")/../tests/formats")/$("$howdah" --version | cut -d ' ' -f 2)
work=$(realpath "$(mktemp -d)")
trap 'rm -rf "$work"' EXIT
cd "$work"
exec >/dev/null

printf 'sort\t0\t0\t200000000\t100000000\t100000000\nscan\t2\t2\t100000000\t0\t1000\n' >day.tsv
cat >scenario.toml <<'END'
# A synthetic cluster and workload.
format = 1
cluster.nodes = 4
network.hosts_per_rack = 2
workload.swim = "day.tsv"
END
cat >pods.toml <<'END'
# A synthetic job on a fat-tree with large pods.
format = 1
cluster.nodes = 128
network = { model = "packet", topology = "fat-tree", racks_per_pod = 4, hosts_per_rack = 8 }
workload.job = [{ input = "4 MB", shuffle = "1 MB", reduces = 2 }]
END
cat >study.toml <<'END'
format = 1
scenario = "scenario.toml"
seeds = 1
vary."dfs.replication" = [1, 3]
tune = { budget = 8, search = { "mapreduce.job.reduces" = { min = 1, max = 3 } } }
size = { target = "mean_job_time <= 10 min", nodes = { min = 4, max = 6, step = 2 } }
END
cat >typed.jsonl <<'END'
{"howdah":"workload","format":1}
{"host":"node7","rack":"/rack1"}
{"id":"sort","submit_s":90,"input_bytes":200000000,"shuffle_bytes":100000000,"output_bytes":100000000,"reduces":2}
{"id":"job_1_0007","user":"ana","queue":"default","status":"succeeded","submit_s":100,"launch_s":102,"finish_s":118.2,
 "input_bytes":134217728,"properties":{"dfs.replication":"2"},
 "tasks":[{"kind":"map","index":0,"status":"succeeded","locations":["/rack1/node7"],"attempts":[
  {"number":0,"status":"succeeded","host":"node7","start_s":106,"finish_s":116.5,
   "counters":{"hdfs_read":134217728,"cpu_s":8.1}}]}]}
END
for reader in 2 3; do
    echo "2020-01-01 00:00:0$reader,000 INFO org.apache.hadoop.hdfs.server.datanode.DataNode.clienttrace:" \
        "src: /192.0.2.1:50010, dest: /192.0.2.$reader:40000, bytes: ${reader}000000, op: HDFS_READ," \
        "cliID: DFSClient_attempt_1_0007_m_00000${reader}_0_1_1, offset: 0, srvID: 1, blockid: blk_$reader," \
        "duration: 1000000000"
done >datanode.log

"$howdah" run scenario.toml --out results --record tasks,flows,links
"$howdah" run scenario.toml --out packets --record links --set network.model=packet --set workload.input_scale=0.01
"$howdah" partition scenario.toml --parts 2 --out partition.toml
"$howdah" partition pods.toml --parts 2 --out pods-partition.toml
"$howdah" import typed.jsonl --out workload.jsonl
"$howdah" traffic capture datanode.log --utc-offset +00:00 --out flow-table.csv
"$howdah" traffic fit scenario.toml --runs 3 --out traffic-model.toml
"$howdah" sweep study.toml --out sweep
"$howdah" tune study.toml --out tuned
"$howdah" size study.toml --out sized
# A dry run asks Slurm only for its limit, so a stand-in answers.
mkdir bin
printf '#!/bin/sh\necho MaxArraySize=1001\n' >bin/scontrol
chmod +x bin/scontrol
PATH=$work/bin:$PATH "$howdah" sweep study.toml --out queued --slurm --dry-run --max-tasks 1

# The checking engine is slow enough to be stopped halfway.
"$howdah" run scenario.toml --set workload.input_scale=20 --engine checking --out stopped --checkpoint-every 1h &
until [[ -e stopped/checkpoint-000000.howdah ]]; do kill -0 $!; done
kill $!
wait $! || [[ -e stopped/checkpoint-000001.howdah ]]

# Pages, plots and scripts are never read back, and one study's runs stand for all.
rm -r bin typed.jsonl datanode.log tuned/runs sized/runs
find . \( -name '*.html' -o -name '*.svg' -o -name '*.sh' \) -delete

# Paths become relative, so that the samples work in any folder. A checkpoint's header then needs its checksum again.
python3 - "$work/" <<'END'
import pathlib, sys, zlib
folder = sys.argv[1].encode()
for path in filter(pathlib.Path.is_file, pathlib.Path().rglob("*")):
    if path.suffix == ".howdah":
        opening, header, _, body = path.read_bytes().split(b"\n", 3)
        header = header.replace(folder, b"")
        path.write_bytes(b"\n".join([opening, header, b"%08x" % zlib.crc32(header), body]))
    else:
        path.write_bytes(path.read_bytes().replace(folder, b"../" if path.suffix == ".toml" else b""))
END

rm -rf "$samples"
cp -r . "$samples"
