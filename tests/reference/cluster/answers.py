#!/usr/bin/env python3
"""Boil a folder that `scripts/reference.sh cluster` wrote down to test data.

It writes runs.jsonl, with a line for each job, and for the first of each set of repeats
the history and the properties that are not Hadoop's defaults. For those it uses nothing
of Howdah's, since Howdah is tested against them. With --howdah, it also keeps the flow
table of each capture, in the folder flows.
"""

from __future__ import annotations

import argparse
import gzip
import json
import re
import struct
import subprocess
import tempfile
from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

SHUFFLE_PORT, DATANODE_PORT = 13562, 9866
# The protocol's version and the operation, which may be a segment of their own.
WRITE_BLOCK = bytes([0, 28, 80])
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
        openings: dict[Flow, bytes] = defaultdict(bytes)
        for flow, sequence, size, payload in sent(capture):
            offset = (sequence - first.setdefault(flow, sequence)) % 2**32
            sizes[flow] = max(sizes[flow], offset + size)
            if offset == len(openings[flow]) <= len(WRITE_BLOCK):
                openings[flow] += payload
        for flow, size in sizes.items():
            # A write names its client. The job's own files come from no task.
            is_write = flow[2] == DATANODE_PORT and openings[flow].startswith(
                WRITE_BLOCK
            )
            if flow[1] == SHUFFLE_PORT:
                totals["shuffled"] += size
            elif is_write and b"DFSClient_attempt_" in openings[flow]:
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
            "spills": [it["spills"] for it in done],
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


def flow_table(howdah: Path, run: Path) -> bytes:
    records = sorted([*run.glob("*.pcap"), *run.glob("*-sockets.csv")])
    with tempfile.TemporaryDirectory() as folder:
        table = Path(folder, "flows.csv")
        command: list[str | Path] = [howdah, "traffic", "capture", *records]
        subprocess.run([*command, "--out", table], check=True)
        return table.read_bytes()


def write_packed(file: Path, content: bytes) -> None:
    file.parent.mkdir(exist_ok=True)
    file.write_bytes(gzip.compress(content, mtime=0))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("runs", type=Path, help="the folder of a plan's records")
    parser.add_argument("--out", type=Path, required=True, help="a new folder")
    parser.add_argument("--howdah", type=Path, help="the howdah executable")
    arguments = parser.parse_args()
    arguments.out.mkdir(parents=True)
    summaries = []
    for file in sorted(arguments.runs.glob("*/job*.json")):
        run, jobs = file.parent, sorted(file.parent.glob("job*.json"))
        name = run.name if len(jobs) == 1 else f"{run.name}-job{jobs.index(file) + 1}"
        summary = summarise(name, json.loads(file.read_text()))
        if len(jobs) == 1 and any(run.glob("*.pcap")):
            summary["wire"] = on_the_wire(run)
            if arguments.howdah:
                table = flow_table(arguments.howdah.resolve(), run)
                write_packed(arguments.out / "flows" / f"{name}.csv.gz", table)
        summaries.append(json.dumps(summary, separators=(",", ":")) + "\n")
        if not name.startswith("sleep") and not re.search(r"-([2-9]|\d\d+)$", name):
            history = next(run.glob(f"{file.stem}-*.jhist")).read_bytes()
            conf = without_defaults(run / f"{file.stem}_conf.xml")
            write_packed(arguments.out / f"{name}.jhist.gz", history)
            (arguments.out / f"{name}.conf.xml").write_text(conf)
    (arguments.out / "runs.jsonl").write_text("".join(summaries))


if __name__ == "__main__":
    main()
