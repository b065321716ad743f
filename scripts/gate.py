#!/usr/bin/env python3
"""The accuracy gate: checks that a faster model gives the same answers where there is contention.

Jobs are compared with another build, such as the last release, over several seeds. A figure passes
if its difference is within the bound, beyond twice the standard error that the seeds leave in it.
Flow lists are compared with exact max-min fairness. The exit status is 1 if anything fails.

examples:
  scripts/gate.py --release /opt/howdah-0.1.0/howdah
  scripts/gate.py --release /opt/howdah-0.1.0/howdah 'sort*' --seeds 20 --keep target/gate
  scripts/gate.py 'flows/*'
"""

import argparse
import csv
import hashlib
import json
import math
import subprocess
import sys
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from fnmatch import fnmatch
from pathlib import Path
from statistics import fmean, variance
from typing import Any

ROOT = Path(__file__).resolve().parent.parent
JOB_BOUNDS = {"mean": 0.03, "p95": 0.05}
FLOW_BOUNDS = {"mean": 0.03, "p99": 0.05, "each": 0.08}
EXACT_BYTES = ("input", "shuffle", "output")

Summary = dict[str, Any]


@dataclass(frozen=True)
class Workload:
    name: str
    scenario: str
    seeds: int
    settings: tuple[str, ...] = ()
    # If given, only the jobs that this trace submits between these hours.
    sample: tuple[str, int, int] | None = None


FAST_UPLINKS = "network.uplink=20 Gbit/s"
WORKLOADS = (
    Workload("sort", "sort", 8),
    Workload("sort-disks", "sort", 8, ("cluster.disks=1", FAST_UPLINKS)),
    Workload(
        "sort-cores",
        "sort",
        8,
        (
            "cluster.cores=2",
            FAST_UPLINKS,
            "workload.job.sort.shuffle=20 GB",
            "workload.job.sort.output=2 GB",
        ),
    ),
    Workload(
        "sort-10g",
        "sort",
        8,
        ("network.host_link=10 Gbit/s", "network.uplink=100 Gbit/s"),
    ),
    Workload(
        "copy",
        "sort",
        8,
        ("workload.job.sort.reduces=0", "workload.job.sort.shuffle=0"),
    ),
    Workload(
        "G", "facebook-2009", 6, sample=("FB-2009_samples_24_times_1hr_0.tsv", 0, 8)
    ),
    Workload(
        "H", "facebook-2010", 3, sample=("FB-2010_samples_24_times_1hr_0.tsv", 5, 6)
    ),
)


def run(howdah: Path, words: Iterable[str | Path]) -> Summary:
    command = [howdah, "run", *words, "--json", "--engine", "sequential"]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    if done.returncode:
        sys.exit(f"error: {howdah} failed:\n{done.stderr}")
    summary: Summary = json.loads(done.stdout)
    return summary


def words_for(workload: Workload, shared: Path, folder: Path) -> list[str | Path]:
    settings = list(workload.settings)
    if workload.sample:
        name, first, last = workload.sample
        rows = (shared / "data/swim" / name).read_text().splitlines(keepends=True)
        cut = folder / f"{workload.name}.tsv"
        cut.write_text(
            "".join(row for row in rows if first <= int(row.split()[1]) / 3600 < last)
        )
        settings.append(f"workload.swim={cut}")
    scenario = shared / "scenarios" / f"{workload.scenario}.toml"
    return [scenario, *(word for setting in settings for word in ("--set", setting))]


def kept_run(howdah: Path, words: Sequence[str | Path], folder: Path) -> Summary:
    """Runs the same program with the same words only once."""
    key = hashlib.sha256(howdah.read_bytes() + repr(words).encode()).hexdigest()
    kept = folder / f"{key[:24]}.json"
    if not kept.exists():
        kept.write_text(json.dumps(run(howdah, words)))
    summary: Summary = json.loads(kept.read_text())
    return summary


def difference(ours: Sequence[float], theirs: Sequence[float]) -> tuple[float, float]:
    """How far our mean is from theirs, and twice the standard error of that, as shares of theirs."""
    noise = 2 * math.sqrt(sum(variance(side) / len(side) for side in (ours, theirs)))
    return fmean(ours) / fmean(theirs) - 1, noise / fmean(theirs)


def judge_jobs(
    ours: Sequence[Summary], theirs: Sequence[Summary]
) -> tuple[list[str], bool]:
    def moved(run: Summary) -> list[int]:
        results = run["results"]
        return [results["jobs"]["succeeded"], *map(results["bytes"].get, EXACT_BYTES)]

    is_exact = list(map(moved, ours)) == list(map(moved, theirs))
    cells, passes = [str(len(ours))], is_exact
    for figure, bound in JOB_BOUNDS.items():
        mine, other = (
            [run["results"]["jobs"]["duration_s"][figure] for run in side]
            for side in (ours, theirs)
        )
        off, noise = difference(mine, other)
        cells.append(f"{off:+.1%} ± {noise:.1%}")
        passes &= abs(off) <= bound + noise
    fewer, more = (
        sum(run["engine"]["events_committed"] for run in side)
        for side in (ours, theirs)
    )
    return [*cells, "equal" if is_exact else "differ", f"{more / fewer:.2f}"], passes


def flow_lists(shared: Path) -> Iterator[tuple[str, Path, Path]]:
    """Each list's name, its scenario, and the file of its exact finishes."""
    for case in sorted((shared / "cases/network/maxmin").iterdir()):
        yield f"flows/{case.name}", case / "s.toml", case / "exact.csv"
    for case in sorted((shared / "netref/cases").iterdir()):
        yield f"flows/{case.name}", case / "scenario.toml", case / "maxmin.csv"


def judge_flows(howdah: Path, scenario: Path, exact: Path) -> tuple[list[str], bool]:
    with tempfile.TemporaryDirectory() as out:
        summary = run(howdah, [scenario, "--record", "flows", "--out", out])
        rows = list(csv.DictReader((Path(out) / "flows.csv").read_text().splitlines()))
    finishes = dict(csv.reader(exact.read_text().splitlines()))
    ours = [float(row["finish_s"]) - float(row["start_s"]) for row in rows]
    theirs = [float(finishes[row["flow"]]) - float(row["start_s"]) for row in rows]
    rank = math.ceil(0.99 * len(rows)) - 1
    errors = {
        "mean": fmean(ours) / fmean(theirs) - 1,
        "p99": sorted(ours)[rank] / sorted(theirs)[rank] - 1,
        "each": fmean(abs(mine / other - 1) for mine, other in zip(ours, theirs)),
    }
    events = summary["engine"]["events_committed"] / len(rows)
    cells = [f"{errors['mean']:+.1%}", f"{errors['p99']:+.1%}", f"{errors['each']:.1%}"]
    passes = all(abs(errors[name]) <= bound for name, bound in FLOW_BOUNDS.items())
    return [f"{len(rows):,}", *cells, f"{events:.0f}"], passes


def print_table(
    header: Sequence[str], rows: Iterable[tuple[str, list[str], bool]]
) -> bool:
    """Prints each row as it comes, and says whether all passed."""
    verdicts: list[bool] = []
    for name, cells, passes in rows:
        if not verdicts:
            print(f"\n| {' | '.join(header)} | |\n{'|---' * (len(header) + 1)}|")
        verdict = "passes" if passes else "FAILS"
        print(f"| `{name}` | {' | '.join(cells)} | {verdict} |", flush=True)
        verdicts.append(passes)
    return all(verdicts)


def parse() -> tuple[argparse.ArgumentParser, argparse.Namespace]:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    add = parser.add_argument
    add("cases", nargs="*", metavar="CASE", help="a name or a pattern [all]")
    add("--release", type=Path, metavar="FILE", help="the build to compare jobs with")
    add(
        "--howdah",
        type=Path,
        default=ROOT / "target/release/howdah",
        metavar="FILE",
        help="the build to check [target/release/howdah]",
    )
    add("--seeds", type=int, metavar="N", help="for every workload [3 to 8]")
    add("--keep", type=Path, metavar="DIR", help="keep the release's runs here")
    add(
        "--shared",
        type=Path,
        default=ROOT.parent / "shared",
        metavar="DIR",
        help="the outside data [../shared]",
    )
    options = parser.parse_args()
    if options.seeds is not None and options.seeds < 2:
        parser.error("the noise of seeds shows only in two or more")
    if not (options.shared / "netref").is_dir():
        parser.error(f"{options.shared} does not hold the outside data")
    for program in filter(None, (options.howdah, options.release)):
        if not program.is_file():
            parser.error(f"there is no program {program}")
    return parser, options


def compare(
    workload: Workload, options: argparse.Namespace, folder: Path
) -> tuple[str, list[str], bool]:
    words = words_for(workload, options.shared.resolve(), folder)
    seeds = range(1, (options.seeds or workload.seeds) + 1)
    runs = [[*words, "--seed", str(seed)] for seed in seeds]
    ours = [run(options.howdah.resolve(), each) for each in runs]
    theirs = [kept_run(options.release.resolve(), each, folder) for each in runs]
    return workload.name, *judge_jobs(ours, theirs)


def main() -> int:
    parser, options = parse()
    lists = list(flow_lists(options.shared))
    names = [workload.name for workload in WORKLOADS] + [name for name, *_ in lists]
    chosen: set[str] = set()
    for pattern in options.cases or ["*"]:
        matches = [name for name in names if fnmatch(name, pattern)]
        if not matches:
            parser.error(f"there is no case {pattern!r}; there are {', '.join(names)}")
        chosen.update(matches)
    workloads = [workload for workload in WORKLOADS if workload.name in chosen]
    if workloads and not options.release:
        parser.error("jobs are compared with another build; name it with --release")

    with tempfile.TemporaryDirectory() as scratch:
        folder = (options.keep or Path(scratch)).resolve()
        folder.mkdir(parents=True, exist_ok=True)
        jobs_pass = print_table(
            ["Workload", "Seeds", "Mean", "95%", "Bytes", "Times fewer events"],
            (compare(workload, options, folder) for workload in workloads),
        )
    flows_pass = print_table(
        ["List", "Flows", "Mean", "99%", "A flow's error", "Events a flow"],
        (
            (name, *judge_flows(options.howdah.resolve(), scenario, exact))
            for name, scenario, exact in lists
            if name in chosen
        ),
    )
    return 0 if jobs_pass and flows_pass else 1


if __name__ == "__main__":
    sys.exit(main())
