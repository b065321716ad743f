#!/usr/bin/env python3
"""Boil the folders that `scripts/reference.sh cluster` wrote down to test data.

It writes runs.jsonl, with a line for each job, and for the first of each set of repeats
the history and the properties that are not Hadoop's defaults. It uses nothing of
Howdah's, since Howdah is tested against what it writes.
"""

from __future__ import annotations

import argparse
import gzip
import json
import re
import struct
from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

SHUFFLE_PORT, DATANODE_PORT = 13562, 9866
LINUX_SLL2, OUTGOING = 276, 4
COUNTERS = (
    "FILE_BYTES_READ",
    "FILE_BYTES_WRITTEN",
    "HDFS_BYTES_WRITTEN",
    "MAP_OUTPUT_BYTES",
    "REDUCE_SHUFFLE_BYTES",
    "SPILLED_RECORDS",
)

Flow = tuple[bytes, int, int]


def sent(capture: Path) -> Iterator[tuple[Flow, int, int, bytes]]:
    """The flow, sequence number, length and first bytes of what left for other hosts."""
    data, at = capture.read_bytes(), 24
    if struct.unpack_from("=I", data, 20)[0] != LINUX_SLL2:
        raise SystemExit(f"{capture}: it needs tcpdump 4.99 or later")
    while at < len(data):
        kept, length = struct.unpack_from("=II", data, at + 8)
        frame, at = data[at + 16 : at + 16 + kept], at + 16 + kept
        ip = frame[20:]
        if frame[10] == OUTGOING and ip[12:16] != ip[16:20]:
            tcp = ip[(ip[0] & 15) * 4 :]
            source, target, sequence = struct.unpack_from("!HHI", tcp)
            payload = tcp[(tcp[12] >> 4) * 4 :]
            if payload:
                size = len(payload) + length - kept
                yield (ip[12:20], source, target), sequence, size, payload


def on_the_wire(run: Path) -> dict[str, int]:
    """TCP payload between hosts, each byte once: the shuffle, and the tasks' writes."""
    totals = Counter(shuffled=0, written=0)
    for capture in run.glob("*.pcap"):
        first: dict[Flow, int] = {}
        sizes: dict[Flow, int] = defaultdict(int)
        writes = set()
        for flow, sequence, size, payload in sent(capture):
            offset = (sequence - first.setdefault(flow, sequence)) % 2**32
            sizes[flow] = max(sizes[flow], offset + size)
            # A write starts with the protocol's version and the operation 80, and names
            # its client. The job's own files come from clients that are no tasks.
            if payload.startswith(b"\0\x1cP") and b"DFSClient_attempt_" in payload:
                writes.add(flow)
        for flow, size in sizes.items():
            if flow[1] == SHUFFLE_PORT:
                totals["shuffled"] += size
            elif flow[2] == DATANODE_PORT and flow in writes:
                totals["written"] += size
    return dict(totals)


def summarise(name: str, job: dict[str, Any]) -> dict[str, Any]:
    summary = {"run": name} | {key: job[key] for key in job if key.endswith("_ms")}
    for kind in ("map", "reduce"):
        attempts = [it for it in job["attempts"] if it["kind"] == kind.upper()]
        done = [it for it in attempts if it["status"] == "SUCCEEDED"]
        summary[f"{kind}s"] = {
            "spans_ms": [
                [it[key] - job["submit_ms"] for key in ("start_ms", "finish_ms")]
                for it in done
            ],
            "spills": sum(it["spills"] for it in done),
        } | {
            counter.lower(): sum(it["counters"].get(counter, 0) for it in done)
            for counter in COUNTERS
        }
    return summary


def without_defaults(conf: Path) -> str:
    lines = [
        f"  <property><name>{it.findtext('name')}</name>"
        f"{ElementTree.tostring(it.findall('value')[0], 'unicode')}</property>\n"
        for it in ElementTree.parse(conf).getroot()
        if not it.findtext("source", "").endswith("-default.xml")
    ]
    return f"<configuration>\n{''.join(sorted(lines))}</configuration>\n"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("runs", type=Path, nargs="+", help="folders of records")
    parser.add_argument("--out", type=Path, required=True, help="a new folder")
    arguments = parser.parse_args()
    arguments.out.mkdir()
    summaries = []
    for file in sorted(it for runs in arguments.runs for it in runs.glob("*/job*.json")):
        run, jobs = file.parent, sorted(file.parent.glob("job*.json"))
        name = run.name if len(jobs) == 1 else f"{run.name}-job{jobs.index(file) + 1}"
        summary = summarise(name, json.loads(file.read_text()))
        if len(jobs) == 1 and any(run.glob("*.pcap")):
            summary["wire"] = on_the_wire(run)
        summaries.append(json.dumps(summary, separators=(",", ":")) + "\n")
        if not name.startswith("sleep") and not re.search(r"-([2-9]|\d\d+)$", name):
            history = next(run.glob(f"{file.stem}-*.jhist")).read_bytes()
            conf = without_defaults(run / f"{file.stem}_conf.xml")
            packed = gzip.compress(history, mtime=0)
            (arguments.out / f"{name}.jhist.gz").write_bytes(packed)
            (arguments.out / f"{name}.conf.xml").write_text(conf)
    (arguments.out / "runs.jsonl").write_text("".join(summaries))


if __name__ == "__main__":
    main()
