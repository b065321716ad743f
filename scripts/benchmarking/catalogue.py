"""The cases, with their targets."""

import argparse
import csv
import os
import shlex
import tomllib
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from . import packet_tree
from .case import (
    GIBIBYTES,
    MEMORY,
    SPEED,
    TIME,
    Case,
    as_many_events,
    as_many_jobs,
    bound_at,
    every_job_succeeded,
    ten_times_the_bytes,
)
from .timing import Command, Sample, call

ROOT = Path(__file__).resolve().parents[2]
TARGET = ROOT / os.environ.get("CARGO_TARGET_DIR", "target")
SEQUENTIAL = ("--engine", "sequential")
PHOLD = {
    "small": "--lps 1024 --population 1 --remote 0.25 --lookahead 0.1 --end 4000",
    "hard": "--lps 1024 --population 1 --remote 1.0 --lookahead 0.001 --end 4000",
    "large": "--lps 65536 --population 16 --remote 0.25 --lookahead 0.1 --end 10",
}
UNITS = {"Gbit/s": 1e9, "Mbit/s": 1e6, "ms": 1e-3, "us": 1e-6}


class Catalogue:
    """Every case, for the programs and folders that the options name."""

    def __init__(self, options: argparse.Namespace, scratch: Path) -> None:
        self.options = options
        self.scratch = scratch
        self.howdah: Path = (options.bin or TARGET / "release") / "howdah"
        self.peers: Path = TARGET / "peers"

    def run(self, label: str, scenario: str | Path, *flags: str | Path) -> Command:
        return Command(label, (self.howdah, "run", scenario, "--json", *flags))

    def large(self, label: str, name: str, *flags: str) -> Command:
        """A run of a scenario that `--load` applies to."""
        in_shared = self.options.shared / "scenarios" / f"{name}.toml"
        scenario = in_shared if name.startswith("facebook") else name
        load = settings(
            {"workload.load": self.options.load} if self.options.load else {}
        )
        return self.run(label, scenario, *flags, *load)

    def cases(self) -> Iterator[Case]:
        yield from self.phold()
        yield from self.days()
        yield from self.growth()
        yield from self.networks()
        for path in sorted((ROOT / "configs").glob("*.toml")):
            if not path.stem.startswith("yunti"):
                chosen = self.run("no flags", path.stem)
                sequential = self.run("sequential", path.stem, *SEQUENTIAL)
                yield Case(path.stem, "no-flags", chosen, sequential, TIME, 1.1)

    def phold(self) -> Iterator[Case]:
        ours = self.howdah.parent / "examples" / "phold"
        theirs = shlex.split(self.options.root_sim or "")
        for size, flags in PHOLD.items():
            engines = {"threads": on_threads(2), "sequential": SEQUENTIAL}
            own = []
            for (aspect, engine), label in zip(
                engines.items(), ("2 threads", "sequential")
            ):
                words = (*flags.split(), *engine)
                own.append(Command(label, (ours, *words)))
                peer = Command(f"ROOT-Sim, {label}", (*theirs, *words))
                aspect = f"root-sim-{aspect}"
                yield Case(
                    f"phold-{size}", aspect, own[-1], peer, SPEED, 1.5, as_many_events
                )
            yield Case(f"phold-{size}", "threads", own[0], own[1], SPEED)

    def days(self) -> Iterator[Case]:
        targets = {
            "facebook-2009": 1.3,
            "yunti-peak": 1.5,
            "yunti-day": 1.5,
            "facebook-2010": 1.5,
        }
        for name, target in targets.items():
            sequential = self.large("sequential", name, *SEQUENTIAL)
            two = self.large("2 threads", name, *on_threads(2))
            yield Case(name, "threads", two, sequential, SPEED, target)
            if name in ("facebook-2009", "yunti-peak"):
                crowded = replace(
                    two, label="2 threads and a busy process", crowded_cores=2
                )
                yield Case(name, "busy-neighbour", crowded, sequential, TIME, 1.5)
            if name.startswith("yunti"):
                yield Case(
                    name,
                    "no-flags",
                    self.large("no flags", name),
                    sequential,
                    TIME,
                    1.1,
                )
            if name == "yunti-day":
                one = self.large("1 thread", name, *on_threads(1))
                yield Case(name, "one-thread", one, sequential, SPEED, 0.75)
                yield Case(
                    name,
                    "bound",
                    self.large("profile", name, "--profile"),
                    sequential,
                    bound_at(64),
                    8,
                )
            if name == "facebook-2009":
                for policy in ("fair", "capacity"):
                    other = self.large(
                        f"sequential, {policy}",
                        name,
                        *SEQUENTIAL,
                        *settings({"scheduler.policy": policy}),
                    )
                    yield Case(
                        name, policy, other, sequential, TIME, None, every_job_succeeded
                    )
            if name == "facebook-2010":
                yield Case(
                    name, "memory", two, None, GIBIBYTES, 2, self.has_every_byte_of_2010
                )

    def has_every_byte_of_2010(self, sample: Sample, _: Sample) -> bool:
        """The last three columns of a SWIM trace are a job's bytes. `--load` leaves only some of the jobs."""
        path = self.options.shared / "scenarios" / "facebook-2010.toml"
        trace = path.parent / tomllib.loads(path.read_text())["workload"]["swim"]
        jobs = [line.split()[3:6] for line in trace.read_text().splitlines()]
        expected = [sum(map(int, column)) for column in zip(*jobs)]
        moved = sample.printed["results"]["bytes"]
        same = [moved[key] for key in ("input", "shuffle", "output")] == expected
        return every_job_succeeded(sample, sample) and (same or bool(self.options.load))

    def growth(self) -> Iterator[Case]:
        day = tomllib.loads((ROOT / "configs" / "yunti-day.toml").read_text())
        per_thousand = 1000 / day["cluster"]["nodes"]
        jobs = round(day["workload"]["count"] * per_thousand)
        running = round(day["scheduler"]["queue"][0]["max_jobs"] * per_thousand)

        def scaled(thousands: int) -> Command:
            keys = {
                "cluster.nodes": 1000 * thousands,
                "workload.count": jobs * thousands,
                "scheduler.queue.root.max_jobs": running * thousands,
            }
            return self.large(
                f"{thousands},000 nodes", "yunti-day", *on_threads(2), *settings(keys)
            )

        def lasting(label: str, hours: int) -> Command:
            return self.large(
                label,
                "yunti-day",
                *on_threads(2),
                *settings({"workload.duration": f"{hours}h"}),
            )

        yield Case(
            "yunti-growth",
            "nodes",
            scaled(10),
            scaled(1),
            TIME,
            13,
            as_many_jobs(10),
        )
        week, one_day = lasting("7 days", 7 * 24), lasting("1 day", 24)
        yield Case("yunti-growth", "week", week, one_day, MEMORY, 1.3, as_many_jobs(7))

    def networks(self) -> Iterator[Case]:
        scale = self.options.shared / "netref" / "cases" / "scale" / "scenario.toml"
        if scale.exists():
            yield self.against_peer("flows", scale, "SimGrid", "simgrid_flows", 100)
        short, long = (
            packet_tree.write(self.scratch / f"tree-{megabytes}", megabytes * 10**6)
            for megabytes in (2, 20)
        )
        if scale.exists():
            peer = ("packets", short, "ns-3", "ns3_flows")
            yield self.against_peer(*peer, 30, *SEQUENTIAL)
            case = self.against_peer(*peer, 50, *on_threads(2))
            two = replace(case.subject, label="Howdah, 2 threads")
            yield replace(case, aspect="ns-3-threads", subject=two)
        sequential = self.run("sequential", long, *SEQUENTIAL)
        two = self.run("2 threads", long, *on_threads(2))
        tenth = self.run("a tenth of the packets", short, *on_threads(2))
        yield Case("packets-long", "threads", two, sequential, SPEED, 1.5)
        yield Case(
            "packets-long", "growth", two, tenth, MEMORY, 1.3, ten_times_the_bytes
        )

    def against_peer(
        self,
        work: str,
        scenario: Path,
        peer: str,
        program: str,
        target: float,
        *flags: str,
    ) -> Case:
        """Both programs read the same flow list, and write when each flow ended."""
        keys = tomllib.loads(scenario.read_text())
        flows = scenario.parent / keys["workload"]["flows"]
        results = self.scratch / "".join((work, *flags))
        finishes = self.scratch / f"{work}.csv"
        ours = self.run(
            "Howdah", scenario, "--out", results, "--force", "--record", "flows", *flags
        )
        words = [
            *peer_flags(keys, packets=peer == "ns-3"),
            f"--flows={flows}",
            f"--out={finishes}",
        ]
        theirs = Command(peer, (self.peers / program, *words))

        def every_flow_ended(_: Sample, __: Sample) -> bool:
            ended = [
                sum(float(row["finish_s"]) > 0 for row in rows(path))
                for path in (results / "flows.csv", finishes)
            ]
            return ended == [len(rows(flows))] * 2

        return Case(work, peer.lower(), ours, theirs, SPEED, target, every_flow_ended)

    def curve(self, scenario: str) -> Iterator[Case]:
        """Doubles the threads up to the cores that this process may use."""
        cores, work = len(os.sched_getaffinity(0)), Path(scenario).stem
        load = settings(
            {"workload.load": self.options.load} if self.options.load else {}
        )
        sequential = self.run("sequential", scenario, *SEQUENTIAL, *load)
        for threads in sorted(
            {2**power for power in range(cores.bit_length())} | {cores}
        ):
            label = f"{threads} thread{'s' * (threads > 1)}"
            parallel = self.run(label, scenario, *on_threads(threads), *load)
            yield Case(work, f"threads-{threads}", parallel, sequential, SPEED)

    def build(self, cases: Sequence[Case]) -> None:
        if not self.options.bin:
            call(
                [
                    "cargo",
                    "build",
                    "--release",
                    "--locked",
                    "--bin",
                    "howdah",
                    "--example",
                    "phold",
                ],
                cwd=ROOT,
            )
        programs = {
            Path(command.words[0]) for case in cases for command in case.commands
        }
        if any(path.parent == self.peers and not path.exists() for path in programs):
            call(
                [
                    "sh",
                    self.options.shared / "netref" / "peers" / "build.sh",
                    self.peers,
                ]
            )


def on_threads(threads: int) -> tuple[str, str]:
    return ("--threads", str(threads))


def settings(keys: dict[str, Any]) -> list[str]:
    return [f"--set={key}={value}" for key, value in keys.items()]


def rows(path: Path) -> list[dict[str, str]]:
    with path.open(newline="") as file:
        return list(csv.DictReader(file))


def peer_flags(scenario: dict[str, Any], packets: bool) -> list[str]:
    """A star or tree, as the ns-3 and SimGrid programs take it."""
    network = scenario["network"]

    def quantity(key: str) -> str:
        number, unit = network[key].split()
        return f"{float(number) * UNITS[unit]:.12g}"

    flags = {
        "topology": network["topology"],
        "nodes": scenario["cluster"]["nodes"],
        "host-bps": quantity("host_link"),
        "delay-s": quantity("link_delay"),
    }
    if network["topology"] == "tree":
        flags["hosts-per-rack"] = network["hosts_per_rack"]
        flags["uplink-bps"] = quantity("uplink")
    if packets:
        flags["transport"] = network["transport"]
        flags["buffer-packets"] = network["buffer_packets"]
        flags["ecn-packets"] = network["ecn_threshold_packets"]
    return [f"--{name}={value}" for name, value in flags.items()]
