#!/usr/bin/env bash
# Records the packets' headers and the sockets of the hosts $2... in the folder $1, as docs/traffic.md tells an operator
# to. It prints a line once it records, and stops when its input ends. It runs on the cluster's master.
set -euo pipefail

out=$1 hosts=("${@:2}")
python=$(python3 -c 'import sys; print(sys.executable)')
logs=$(mktemp -d -p /run)

# Waits until the file $2 holds $1.
await() {
    for _ in {1..600}; do
        grep -aqs "$1" "$2" && return
        sleep 0.1
    done
    echo "$2 never held $1" >&2
    exit 1
}

for host in "${hosts[@]}"; do
    ip netns exec "$host" tcpdump -n -i any -s 384 -B 16384 -U -w - tcp >"$out/$host.pcap" 2>"$logs/$host" &
    ip netns exec "$host" "$python" -S "$(dirname "$0")/../../../scripts/record-sockets.py" \
        --out "$out/$host-sockets.csv" 2>"$logs/$host-sockets" &
done
for host in "${hosts[@]}"; do
    await listening "$logs/$host"
    await first_s "$out/$host-sockets.csv"
done
echo recording
read -r || true

# The kernel hands tcpdump its packets at least once a second.
sleep 1.2
mapfile -t running < <(jobs -pr)
kill "${running[@]}"
wait
for host in "${hosts[@]}"; do
    grep -q '^0 packets dropped by kernel' "$logs/$host" || { cat "$logs/$host" >&2 && exit 1; }
done
