"""The cases, with their targets."""

import argparse
import csv
import os
import shlex
import tomllib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from shutil import which
from typing import Any

from . import packets
from .case import (
    GIBIBYTES,
    MEMORY,
    PROJECTION_ERROR,
    SPEED,
    TIME,
    Case,
    as_many_events,
    as_many_jobs,
    as_many_tasks,
    every_job_succeeded,
    projected_at,
    same_bytes_sent,
    same_jobs,
    ten_times_the_bytes,
)
from .timing import Command, Failure, Sample, call

ROOT = Path(__file__).resolve().parents[2]
TARGET = ROOT / os.environ.get("CARGO_TARGET_DIR", "target")
SEQUENTIAL = ("--engine", "sequential")
PHOLD = {
    "small": "--lps 1024 --population 1 --remote 0.25 --lookahead 0.1 --end 4000",
    "hard": "--lps 1024 --population 1 --remote 1.0 --lookahead 0.001 --end 4000",
    "large": "--lps 65536 --population 16 --remote 0.25 --lookahead 0.1 --end 10",
}
UNITS = {"Gbit/s": 1e9, "Mbit/s": 1e6, "ms": 1e-3, "us": 1e-6}
MANY_THREADS = 32
# What --brief runs, and the hours that it keeps of the work that takes many minutes.
HEADLINES = (
    "release*",
    "facebook-*/threads",
    "yunti-*/threads",
    "projection-error",
    "yunti-day/projected",
    "facebook-2010*/projected*",
    "nodes",
    "simgrid",
    "packets-dctcp",
    "packets-fat-tree",
)
BRIEF_HOURS = 4


@dataclass(frozen=True)
class Day:
    """A large scenario, and how many times as fast it should run."""

    name: str
    than_the_release: float
    on_two_threads: float | None
    # Projected on many threads: against this sequential engine, and the release's.
    on_many_threads: tuple[float, float] | None


DAYS = (
    Day("facebook-2009", 2, 1.25, None),
    Day("yunti-peak", 2, None, None),
    Day("yunti-day", 2.2, 1.45, (4, 9)),
    Day("facebook-2010", 3, 1.45, (6, 18)),
)


class Catalogue:
    """Every case, for the programs and folders that the options name."""

    def __init__(self, options: argparse.Namespace, scratch: Path) -> None:
        self.options = options
        self.scratch = scratch
        self.howdah: Path = (options.bin or TARGET / "release") / "howdah"
        self.release: Path = options.release or Path()
        self.peers: Path = TARGET / "peers"

    def run(self, label: str, scenario: str | Path, *flags: str | Path) -> Command:
        return Command(label, (self.howdah, "run", scenario, "--json", *flags))

    def in_release(self, command: Command) -> Command:
        """The same command, of the earlier release."""
        program = self.release / Path(command.words[0]).relative_to(self.howdah.parent)
        return Command(f"release, {command.label}", (program, *command.words[1:]))

    def is_cut(self, name: str) -> bool:
        return bool(self.options.brief) and name in ("facebook-2010", "yunti-growth")

    def work(self, name: str) -> str:
        """The name of a piece of work, which says if it is only a part."""
        return f"{name}-first-{BRIEF_HOURS}h" if self.is_cut(name) else name

    def trace(self, name: str) -> Path:
        """A scenario's SWIM trace, or the part of it that is run. Its second column is a job's time in seconds."""
        scenario = self.options.shared / "scenarios" / f"{name}.toml"
        keys = tomllib.loads(scenario.read_text())
        whole: Path = scenario.parent / keys["workload"]["swim"]
        if not self.is_cut(name):
            return whole
        jobs = whole.read_text().splitlines(keepends=True)
        first = (job for job in jobs if int(job.split()[1]) < BRIEF_HOURS * 3600)
        part = self.scratch / f"{name}.tsv"
        part.write_text("".join(first))
        return part

    def large(self, label: str, name: str, *flags: str) -> Command:
        """A run of a scenario that `--load` applies to."""
        in_shared = self.options.shared / "scenarios" / f"{name}.toml"
        scenario = in_shared if name.startswith("facebook") else name
        keys = {"workload.load": self.options.load} if self.options.load else {}
        if self.is_cut(name):
            keys["workload.swim"] = self.trace(name)
        return self.run(label, scenario, *flags, *settings(keys))

    def cases(self) -> Iterator[Case]:
        yield from self.phold()
        for day in DAYS:
            yield from self.headlines(day)
            yield from self.details(day.name)
        yield from self.spark()
        yield from self.growth()
        yield from self.networks()
        yield from self.packets_at_speed()
        for path in sorted((ROOT / "configs").glob("*.toml")):
            if not path.stem.startswith(("yunti", "spark")):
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
            work, earlier = f"phold-{size}", self.in_release(own[0])
            yield Case(work, "threads", own[0], own[1], SPEED)
            yield Case(work, "release", own[0], earlier, SPEED, 1, as_many_events)

    def headlines(self, day: Day) -> Iterator[Case]:
        """Two threads, and a projection onto many, against the sequential engine and the release."""
        name, work = day.name, self.work(day.name)
        sequential = self.large("sequential", name, *SEQUENTIAL)
        two = self.large("2 threads", name, *on_threads(2))
        yield Case(work, "threads", two, sequential, SPEED, day.on_two_threads)
        earlier = self.in_release(two)
        target = day.than_the_release
        yield Case(work, "release", two, earlier, SPEED, target, same_jobs)
        yield Case(work, "release-memory", two, earlier, MEMORY, 1, same_jobs)

        onto_two = self.large("projection", name, "--project", "2")
        aspect, measure = "projection-error", PROJECTION_ERROR
        yield Case(work, aspect, onto_two, two, measure, 15, bridge=sequential)
        onto_many = self.large("projection", name, "--project", str(MANY_THREADS))
        measure = projected_at(MANY_THREADS)
        own, of_release = day.on_many_threads or (None, None)
        yield Case(work, "projected", onto_many, None, measure, own)
        if name == "facebook-2010":
            flags = ("--project", str(MANY_THREADS), "--core-latency", "240ns")
            slower = self.large("projection, at 240 ns a cache line", name, *flags)
            yield Case(work, "projected-far-cores", slower, None, measure)
        if of_release:
            runs = ("release-projected", onto_many, self.in_release(sequential))
            yield Case(work, *runs, measure, of_release, same_jobs, sequential)

    def details(self, name: str) -> Iterator[Case]:
        work = self.work(name)
        sequential = self.large("sequential", name, *SEQUENTIAL)
        two = self.large("2 threads", name, *on_threads(2))
        if name in ("facebook-2009", "yunti-peak"):
            label = "2 threads and a busy process"
            crowded = replace(two, label=label, crowded_cores=2)
            yield Case(work, "busy-neighbour", crowded, sequential, TIME, 1.5)
        if name.startswith("yunti"):
            chosen = self.large("no flags", name)
            yield Case(work, "no-flags", chosen, sequential, TIME, 1.1)
        if name == "yunti-day":
            one = self.large("1 thread", name, *on_threads(1))
            yield Case(work, "one-thread", one, sequential, SPEED, 0.75)
        if name == "facebook-2009":
            for policy in ("fair", "capacity"):
                flags = (*SEQUENTIAL, *settings({"scheduler.policy": policy}))
                other = self.large(f"sequential, {policy}", name, *flags)
                check = every_job_succeeded
                yield Case(work, policy, other, sequential, TIME, None, check)
        if name == "facebook-2010":
            check_bytes = self.has_every_byte_of_2010
            yield Case(work, "memory", two, None, GIBIBYTES, 2, check_bytes)

    def has_every_byte_of_2010(self, sample: Sample, _: Sample) -> bool:
        """The last three columns of a SWIM trace are a job's bytes. `--load` leaves only some of the jobs."""
        trace = self.trace("facebook-2010")
        jobs = [line.split()[3:6] for line in trace.read_text().splitlines()]
        expected = [sum(map(int, column)) for column in zip(*jobs)]
        moved = sample.printed["results"]["bytes"]
        same = [moved[key] for key in ("input", "shuffle", "output")] == expected
        return every_job_succeeded(sample, sample) and (same or bool(self.options.load))

    def spark(self) -> Iterator[Case]:
        sequential = self.large("sequential", "spark-day", *SEQUENTIAL)
        two = self.large("2 threads", "spark-day", *on_threads(2))
        yield Case("spark-day", "threads", two, sequential, SPEED, 1.4)
        chosen = self.large("no flags", "spark-day")
        yield Case("spark-day", "no-flags", chosen, sequential, TIME, 1.1)
        both = str(Path(__file__).with_name("tasks.toml"))
        spark, mapreduce = (
            self.large(label, both, *SEQUENTIAL, f"--set=workload.{other}=")
            for label, other in (("Spark", "job"), ("MapReduce", "spark"))
        )
        yield Case("spark-task", "cost", spark, mapreduce, TIME, 1, as_many_tasks)

    def growth(self) -> Iterator[Case]:
        day = tomllib.loads((ROOT / "configs" / "yunti-day.toml").read_text())
        per_thousand = 1000 / day["cluster"]["nodes"]
        jobs = round(day["workload"]["count"] * per_thousand)
        running = round(day["scheduler"]["queue"][0]["max_jobs"] * per_thousand)

        def scaled(thousands: int) -> Command:
            keys: dict[str, int | str] = {
                "cluster.nodes": 1000 * thousands,
                "workload.count": jobs * thousands,
                "scheduler.queue.root.max_jobs": running * thousands,
            }
            if self.is_cut("yunti-growth"):
                keys["workload.duration"] = f"{BRIEF_HOURS}h"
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
            self.work("yunti-growth"),
            "nodes",
            scaled(10),
            scaled(1),
            TIME,
            12,
            as_many_jobs(10),
        )
        week, one_day = lasting("7 days", 7 * 24), lasting("1 day", 24)
        yield Case("yunti-growth", "week", week, one_day, MEMORY, 1.3, as_many_jobs(7))

    def networks(self) -> Iterator[Case]:
        scale = self.options.shared / "netref" / "cases" / "scale" / "scenario.toml"
        if scale.exists():
            simgrid = Command("SimGrid", (self.peers / "simgrid_flows",))
            yield self.against_peer("flows", scale, simgrid, 60)
        short, long = (
            packets.AS_NS_3.write(self.scratch / f"tree-{megabytes}", megabytes * 10**6)
            for megabytes in (2, 20)
        )
        if scale.exists():
            peer = ("packets", short, Command("ns-3", (self.peers / "ns3_flows",)))
            yield self.against_peer(*peer, 30, *SEQUENTIAL)
            case = self.against_peer(*peer, 50, *on_threads(2))
            two = replace(case.subject, label="Howdah, 2 threads")
            yield replace(case, aspect="ns-3-threads", subject=two)
        sequential = self.run("sequential", long, *SEQUENTIAL)
        two = self.run("2 threads", long, *on_threads(2))
        tenth = self.run("a tenth of the packets", short, *on_threads(2))
        yield Case("packets-long", "threads", two, sequential, SPEED, 1.5)
        earlier = self.in_release(two)
        yield Case("packets-long", "release", two, earlier, SPEED, 1, same_bytes_sent)
        yield Case(
            "packets-long", "growth", two, tenth, MEMORY, 1.3, ten_times_the_bytes
        )

    def packets_at_speed(self) -> Iterator[Case]:
        work = "packets-dctcp"
        tree = packets.AS_HTSIM.write(self.scratch / work, 20 * 10**6)
        htsim = Command("htsim", tuple(shlex.split(self.options.htsim or "")))
        two = self.against_peer(work, tree, htsim, 4, *on_threads(2))
        two = replace(two, subject=replace(two.subject, label="Howdah, 2 threads"))
        one = self.against_peer(work, tree, htsim, 1, *SEQUENTIAL)
        yield replace(one, aspect="htsim-sequential")
        yield replace(two, aspect="htsim-threads")
        yield Case(work, "threads", two.subject, one.subject, SPEED, 1.5)

        work = "packets-fat-tree"
        fat_tree = packets.FAT_TREE.write(self.scratch / work, 2 * 10**6)
        sequential = self.run("sequential", fat_tree, *SEQUENTIAL)
        on_two = self.run("2 threads", fat_tree, *on_threads(2))
        yield Case(work, "threads", on_two, sequential, SPEED)
        onto_many = self.run("projection", fat_tree, "--project", str(MANY_THREADS))
        yield Case(work, "projected", onto_many, None, projected_at(MANY_THREADS), 12)

    def against_peer(
        self,
        work: str,
        scenario: Path,
        peer: Command,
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
            *peer_flags(keys),
            f"--flows={flows}",
            f"--out={finishes}",
        ]
        theirs = replace(peer, words=(*peer.words, *words))

        def every_flow_ended(_: Sample, __: Sample) -> bool:
            ended = [
                sum(float(row["finish_s"]) > 0 for row in rows(path))
                for path in (results / "flows.csv", finishes)
            ]
            return ended == [len(rows(flows))] * 2

        aspect = peer.label.lower()
        return Case(work, aspect, ours, theirs, SPEED, target, every_flow_ended)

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
        missing = [it for it in programs if it.parent != self.peers and not which(it)]
        if missing:
            raise Failure(f"there is no program {min(missing)}")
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


def peer_flags(scenario: dict[str, Any]) -> list[str]:
    """A star or tree, as the programs for ns-3, htsim and SimGrid take it."""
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
    if network.get("model") == "packet":
        flags["transport"] = network["transport"]
        flags["buffer-packets"] = network["buffer_packets"]
        flags["ecn-packets"] = network["ecn_threshold_packets"]
    return [f"--{name}={value}" for name, value in flags.items()]
