#!/usr/bin/env python3
"""Regenerates Spark's tables in docs/accuracy.md, by running Howdah as a user would.

It prints every replay and prediction beside a list scheduler's, and beside the real span divided by the cores.
Each table stands between the comments `<!-- spark: NAME -->` and `<!-- end -->`.
The exit status is 1 if a figure misses its target.
"""

import argparse
import heapq
import json
import re
import subprocess
import sys
import tempfile
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from statistics import fmean, median
from typing import Any

from accuracy import ROOT, error, percent, read_table, rewrite_tables, table

SPAN = "seconds from first job submitted to last job ended"
# The most that the mean and the worst error may be. The other families must beat the list scheduler's mean.
REPLAY_TARGET = (0.03, 0.10)
TARGETS = {"azure-q52": (0.04, 0.12), "azure-q26": (0.08, 0.25)}
FAMILIES = [*TARGETS, "wrangler-leaflet", "comet-hausdorff", "comet-leaflet-scipydist"]
METHODS = ["Howdah", "List scheduler", "1/cores"]


@dataclass(frozen=True)
class Log:
    """A row of runs.tsv, and its application as `howdah import` writes it."""

    row: dict[str, str]
    path: Path
    run: dict[str, Any]

    @property
    def span(self) -> float:
        return float(self.row[SPAN])

    @property
    def setting(self) -> str:
        """What its repeats share, such as `azure-q26/clusterA-e04`."""
        return self.row["file"].rsplit("-", 1)[0]

    @property
    def deployment(self) -> str:
        """What the runs share that differ only in their executors and partitions."""
        return re.sub(r"[ecp]\d+$", "", self.setting)

    @property
    def executors(self) -> tuple[int, int]:
        """The cores that most of its executors have, and how many have those."""
        return Counter(it["cores"] for it in self.run["executors"]).most_common(1)[0]

    @property
    def tasks(self) -> int:
        return int(max(stage["tasks"] for stage in self.run["stages"]))

    @property
    def cores(self) -> int:
        """Those that it can fill."""
        cores, count = self.executors
        return min(cores * count, self.tasks)


def list_schedule(run: dict[str, Any], cores: int) -> float:
    """The span when each successful task takes its recorded time on the first free core.

    A stage waits for those that had ended before its submission, and then for as long as the driver did.
    """
    origin = run["jobs"][0]["submit_s"]
    first_executor = min(executor["added_s"] for executor in run["executors"])
    free = [first_executor] * cores
    ends = [(origin, origin)]
    for stage in run["stages"]:
        tasks = [task for task in stage["attempts"] if not task.get("failed")]
        before = [end for end in ends if end[0] <= stage["submit_s"]]
        real, simulated = map(max, zip(*before))
        start = end = simulated + stage["submit_s"] - real
        for task in tasks:
            finish = max(start, free[0]) + task["finish_s"] - task["start_s"]
            heapq.heapreplace(free, finish)
            end = max(end, finish)
        ends.append((stage.get("finish_s", float("inf")), end))
    return float(max(end for _, end in ends) - origin)


def mean_and_worst(errors: Iterable[float]) -> tuple[float, float]:
    sizes = [abs(each) for each in errors]
    return fmean(sizes), max(sizes)


def cells(errors: Sequence[Sequence[float]]) -> list[str]:
    """Takes the errors of each method for each result."""
    return ["{:.1%}, {:.1%}".format(*mean_and_worst(it)) for it in zip(*errors)]


@dataclass
class Study:
    howdah: Path
    data: Path
    scratch: Path
    misses: list[str] = field(default_factory=list)

    def call(self, *arguments: object) -> str:
        command = [str(self.howdah), *map(str, arguments)]
        done = subprocess.run(command, capture_output=True, text=True, check=False)
        if done.returncode != 0:
            sys.exit(f"{' '.join(command)} failed:\n{done.stderr}")
        return done.stdout

    def expect(self, what: str, errors: Iterable[float], most: Sequence[float]) -> None:
        for kind, found, limit in zip(["mean", "worst"], mean_and_worst(errors), most):
            if found > limit:
                self.misses.append(f"{what}, {kind}: {found:.1%}, beyond {limit:.1%}")

    def finished_logs(self) -> Iterator[Log]:
        workload = self.scratch / "workload.jsonl"
        for row in read_table(self.data / "runs.tsv", "\t"):
            if row["application seconds"] and row[SPAN]:
                path = self.data / row["file"]
                self.call("import", path, "--out", workload, "--force")
                job = json.loads(workload.read_text().splitlines()[-1])
                yield Log(row, path, job["spark"])

    def span(self, *arguments: object) -> float:
        out = self.scratch / "results"
        self.call(*arguments, "--record=stages", "--out", out, "--force", "--threads=1")
        stages = read_table(out / "stages.csv")
        last = max(float(stage["finish_s"]) for stage in stages)
        return last - min(float(stage["submit_s"]) for stage in stages)

    def replayed(self, logs: Sequence[Log]) -> str:
        errors, out = defaultdict(list), self.scratch / "replayed"
        for log in logs:
            self.call("replay", log.path, "--out", out, "--force", "--threads=1")
            [job] = read_table(out / "replay-jobs.csv")
            cores = sum(executor["cores"] for executor in log.run["executors"])
            spans = [float(job["simulated_span_s"]), list_schedule(log.run, cores)]
            errors[log.row["family"]].append([error(log.span, it) for it in spans])
            show(log.row["file"], log.span, spans)
        errors["All"] = [each for family in errors.values() for each in family]
        self.expect("replays", (it[0] for it in errors["All"]), REPLAY_TARGET)
        rows = ([name, str(len(it)), *cells(it)] for name, it in errors.items())
        return table(["Family", "Logs", *METHODS[:2]], rows)

    def real_span(self, repeats: Sequence[Log]) -> float:
        """The median. Azure's runs have more repeats than logs."""
        keys = ("family", "executors")
        rows = read_table(self.data / "azure-all-repeats.tsv", "\t")
        same = [it for it in rows if all(it[k] == repeats[0].row[k] for k in keys)]
        return median(float(it[SPAN]) for it in same or [log.row for log in repeats])

    def predict(self, base: Log, others: Iterable[list[Log]]) -> Iterator[list[float]]:
        """The errors of each method for each of the other settings."""
        fitted = self.scratch / "fitted"
        self.call("calibrate", base.path, "--out", fitted, "--force")
        for repeats in others:
            target, real = repeats[0], self.real_span(repeats)
            cores, count = target.executors
            flags = [f"-Dspark.executor.instances={count}"]
            if cores != base.executors[0]:
                flags.append(f"-Dspark.executor.cores={cores}")
            if target.tasks != base.tasks:
                flags.append(f"-Dspark.default.parallelism={target.tasks}")
            spans = [
                self.span("run", fitted / "scenario.toml", *flags),
                list_schedule(base.run, target.cores),
                base.span * base.cores / target.cores,
            ]
            show(f"{base.row['file']} to {Path(target.setting).name}", real, spans)
            yield [error(real, span) for span in spans]

    def predicted(self, logs: Sequence[Log]) -> str:
        rows = []
        for family in FAMILIES:
            own = [log for log in logs if log.row["family"] == family]
            settings, errors = defaultdict(list), defaultdict(list)
            for log in own:
                settings[log.setting].append(log)
            for base in own:
                others = [
                    repeats
                    for repeats in settings.values()
                    if repeats[0].deployment == base.deployment and base not in repeats
                ]
                for [target, *_], found in zip(others, self.predict(base, others)):
                    # A list scheduler cannot split a task, so that direction is judged apart.
                    way = "more" if target.tasks > base.tasks else "fewer"
                    recut = f", to {way} partitions" * (target.tasks != base.tasks)
                    errors[family + recut].append(found)
            for name, results in sorted(errors.items()):
                ours, theirs, _ = zip(*results)
                self.expect(name, ours, TARGETS.get(name, mean_and_worst(theirs)[:1]))
                rows.append([name, str(len(results)), *cells(results)])
        return table(["Family", "Predictions", *METHODS], rows)


def show(what: str, real: float, spans: Sequence[float]) -> None:
    results = (
        f"{method} {span:.1f} s ({percent(error(real, span))})"
        for method, span in zip(METHODS, spans)
    )
    print(f"{what}: real {real:.1f} s", *results, sep=", ", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--howdah", type=Path, default=ROOT / "target/release/howdah")
    parser.add_argument("--logs", type=Path, default=ROOT.parent / "shared/data/spark")
    parser.add_argument("--page", type=Path, default=ROOT / "docs/accuracy.md")
    arguments = parser.parse_args()
    for path in [arguments.howdah, arguments.logs, arguments.page]:
        if not path.exists():
            parser.error(f"{path} does not exist")

    with tempfile.TemporaryDirectory() as scratch:
        study = Study(arguments.howdah.resolve(), arguments.logs, Path(scratch))
        logs = list(study.finished_logs())
        tables = {"replayed": study.replayed, "predicted": study.predicted}
        rewrite_tables(arguments.page, "spark", lambda name: tables[name](logs))
    if study.misses:
        sys.exit("\n".join(study.misses))


if __name__ == "__main__":
    main()
