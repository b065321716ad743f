#!/usr/bin/env python3
"""Regenerates the tables of docs/accuracy.md, by running Howdah as a user would.

Each table stands between the comments `<!-- table: NAME -->` and `<!-- end -->`.
The exit status is 1 if a figure misses its target.
"""

import argparse
import csv
import json
import re
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from statistics import fmean
from typing import Any

ROOT = Path(__file__).resolve().parent.parent
SEEDS = range(1, 11)
SETTINGS = {
    "reduces": "mapreduce.job.reduces",
    "slowstart": "mapreduce.job.reduce.slowstart.completedmaps",
    "parallel_copies": "mapreduce.reduce.shuffle.parallelcopies",
}
# Less than this for each task is Hadoop's copy of the job's configuration.
OVERHEAD_BYTES = 1e6


@dataclass(frozen=True)
class Figures:
    """Seconds for the job and for its mean map and reduce, and local bytes."""

    job: float
    map: float
    reduce: float | None
    local: float


def mean_of(runs: Sequence[Figures]) -> Figures:
    reduces = [run.reduce for run in runs if run.reduce is not None]
    return Figures(
        fmean(run.job for run in runs),
        fmean(run.map for run in runs),
        fmean(reduces) if reduces else None,
        fmean(run.local for run in runs),
    )


def error(real: float, simulated: float) -> float:
    return simulated / real - 1


def percent(share: float) -> str:
    return f"{share:+.1%}".replace("-", "−")


def pair(real: float | None, simulated: float | None) -> str:
    if real is None or simulated is None:
        return ""
    return f"{real:.1f} / {simulated:.1f} ({percent(error(real, simulated))})"


def times(real: Figures, simulated: Figures) -> list[str]:
    return [
        pair(real.job, simulated.job),
        pair(real.map, simulated.map),
        pair(real.reduce, simulated.reduce),
    ]


def table(head: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = ["| " + " | ".join(row) + " |" for row in [head, *rows]]
    return "\n".join([lines[0], "|" + "---|" * len(head), *lines[1:]])


def read_table(path: Path, delimiter: str = ",") -> list[dict[str, str]]:
    with path.open(newline="") as file:
        return list(csv.DictReader(file, delimiter=delimiter))


@dataclass
class Study:
    howdah: Path
    histories: Path
    scratch: Path
    misses: list[str] = field(default_factory=list)
    simulated: dict[tuple[str, ...], Figures] = field(default_factory=dict)

    def call(self, *arguments: object) -> str:
        command = [str(self.howdah), *map(str, arguments)]
        done = subprocess.run(command, capture_output=True, text=True, check=False)
        if done.returncode != 0:
            sys.exit(f"{' '.join(command)} failed:\n{done.stderr}")
        return done.stdout

    def expect(self, what: str, miss: float, limit: float) -> None:
        if abs(miss) > limit:
            self.misses.append(f"{what}: {percent(miss)}, beyond {limit:.1%}")

    def runs(self, prefix: str = "q") -> dict[str, dict[str, str]]:
        """The rows of the successful cs838 runs, by name."""
        return {
            Path(row["file"]).stem: row
            for row in read_table(self.histories / "runs.tsv", "\t")
            if row["file"].startswith(f"cs838-hive/{prefix}")
            and row["status"] == "SUCCEEDED"
        }

    def real(self, run: str) -> Figures:
        row, workload = self.runs()[run], self.scratch / f"{run}.jsonl"
        if not workload.exists():
            self.call("import", self.histories / row["file"], "--out", workload)
        job = json.loads(workload.read_text().splitlines()[-1])
        lengths: dict[str, list[float]] = {"map": [], "reduce": []}
        for task in job["tasks"]:
            for attempt in task["attempts"]:
                if attempt["status"] == "succeeded":
                    length = attempt["finish_s"] - attempt["start_s"]
                    lengths[task["kind"]].append(length)
        return Figures(
            float(row["submit_to_finish_s"]),
            fmean(lengths["map"]),
            fmean(lengths["reduce"]) if lengths["reduce"] else None,
            float(row["file_bytes_read"]) + float(row["file_bytes_written"]),
        )

    def calibrate(self, *files: str) -> Path:
        folder = self.scratch / "+".join(Path(file).name for file in files)
        if not folder.exists():
            paths = [self.histories / file for file in files]
            self.call("calibrate", *paths, "--out", folder)
        return folder

    def simulate(self, calibrated_on: str, *flags: str) -> Figures:
        """The mean over the seeds."""
        key = (calibrated_on, *flags)
        if key not in self.simulated:
            folder = self.calibrate(self.runs()[calibrated_on]["file"])
            runs = [self.run_once(folder, seed, flags) for seed in SEEDS]
            self.simulated[key] = mean_of(runs)
        return self.simulated[key]

    def run_once(self, folder: Path, seed: int, flags: Sequence[str]) -> Figures:
        out = self.scratch / "results"
        options = ["--seed", seed, "--record", "tasks", "--out", out, "--force"]
        self.call("run", folder / "scenario.toml", *flags, *options)
        [job] = read_table(out / "jobs.csv")
        lengths: dict[str, list[float]] = {"map": [], "reduce": []}
        for task in read_table(out / "tasks.csv"):
            if task["status"] == "succeeded":
                length = float(task["finish_s"]) - float(task["start_s"])
                lengths[task["kind"]].append(length)
        return Figures(
            float(job["finish_s"]) - float(job["submit_s"]),
            fmean(lengths["map"]),
            fmean(lengths["reduce"]) if lengths["reduce"] else None,
            float(job["local_read_bytes"]) + float(job["local_written_bytes"]),
        )

    def predict(self, calibrated_on: str, run: str) -> Figures:
        row = self.runs()[run]
        flags = [f"-D{name}={row[column]}" for column, name in SETTINGS.items()]
        return self.simulate(calibrated_on, *flags)

    def fitted(self) -> str:
        rows = []
        for run, row in self.runs().items():
            real, simulated = self.real(run), self.simulate(run)
            self.expect(f"{run}, job time", error(real.job, simulated.job), 0.054)
            self.expect(f"{run}, map time", error(real.map, simulated.map), 0.1)
            if real.reduce is not None and simulated.reduce is not None:
                miss = error(real.reduce, simulated.reduce)
                self.expect(f"{run}, reduce time", miss, 0.1)
            local = "only overhead"
            if real.local > OVERHEAD_BYTES * (int(row["maps"]) + int(row["reduces"])):
                local = pair(real.local / 1e9, simulated.local / 1e9)
                miss = error(real.local, simulated.local)
                self.expect(f"{run}, local bytes", miss, 0.05)
            fit = json.loads((self.calibrate(row["file"]) / "fit.json").read_text())
            values = {it["key"]: it["value"] for it in fit["quantities"]}
            disk = values["cluster.disk_speed"]
            rows.append([f"`{run}`", *times(real, simulated), local, disk])
        head = ["Run", "Job, s", "Mean map, s", "Mean reduce, s", "Local GB"]
        return table([*head, "Fitted disk"], rows)

    def misses_from(self, base: str) -> dict[str, float]:
        others = [run for run in self.runs("q50") if run != base]
        return {
            run: error(self.real(run).job, self.predict(base, run).job)
            for run in others
        }

    def predicted(self) -> str:
        base, rows = "q50-r10-a", []
        misses = self.misses_from(base)
        for run in misses:
            settings = [self.runs()[run][column] for column in SETTINGS]
            figures = times(self.real(run), self.predict(base, run))
            rows.append([f"`{run}`", *settings, *figures])
        mean, worst = fmean(map(abs, misses.values())), max(map(abs, misses.values()))
        self.expect("q50 predictions, mean", mean, 0.05)
        self.expect("q50 predictions, worst", worst, 0.1)
        head = ["Run", "Reduces", "Slowstart", "Fetchers", "Job, s", "Mean map, s"]
        summary = f"Job time is off by {mean:.1%} on average and {worst:.1%} at worst."
        return f"{table([*head, 'Mean reduce, s'], rows)}\n\n{summary}"

    def other_bases(self) -> str:
        rows = []
        for base in self.runs("q50"):
            misses = self.misses_from(base)
            worst = max(misses, key=lambda run: abs(misses[run]))
            mean = f"{fmean(map(abs, misses.values())):.1%}"
            rows.append([f"`{base}`", mean, percent(misses[worst]), f"`{worst}`"])
        return table(["Calibrated on", "Mean error", "Worst", "In"], rows)

    def scaled(self) -> str:
        rows = []
        for small, large, scale in [("7.6", "15.2", 2.0), ("15.2", "7.6", 0.5)]:
            real = mean_of([self.real(run) for run in self.runs(f"q71-{large}gb")])
            for base in self.runs(f"q71-{small}gb"):
                simulated = self.simulate(base, f"--set=workload.input_scale={scale}")
                self.expect(f"{base}, scaled", error(real.job, simulated.job), 0.12)
                rows.append([f"`{base}`", f"{scale:g}", *times(real, simulated)[:2]])
        return table(["Calibrated on", "Scale", "Job, s", "Mean map, s"], rows)

    def other_clusters(self) -> str:
        rows = []
        for files in OTHER_HISTORIES:
            fit = json.loads((self.calibrate(*files) / "fit.json").read_text())
            jobs: list[dict[str, Any]] = [
                job
                for job in fit["jobs"]
                if job["real"]["job_s"] and job["simulated"]["job_s"]
            ]
            cells = []
            for figure in ["job_s", "map_s", "reduce_s"]:
                pairs = [(it["real"][figure], it["simulated"][figure]) for it in jobs]
                misses = [error(*both) for both in pairs if all(both)]
                near = sum(abs(miss) <= 0.1 for miss in misses)
                if len(jobs) > 1 and misses:
                    cells.append(f"{near} of {len(misses)}")
                else:
                    cells.append(percent(misses[0]) if misses else "")
            unknown = [
                f"`{it['key'].split('.')[1]}`"
                for it in fit["quantities"]
                if it["key"] in HARDWARE and it["basis"] in ["bounded", "assumed"]
            ]
            rows.append([f"`{files[0]}`", *cells, ", ".join(unknown)])
        head = ["History", "Job", "Mean map", "Mean reduce", "Not determined"]
        return table(head, rows)

    def recorded(self) -> str:
        rows = []
        for files in REPLAYED:
            command = ["replay", *(self.histories / file for file in files), "--json"]
            plain = json.loads(self.call(*command))
            slot = json.loads(self.call(*command, "--set=workload.recorded_work=slot"))
            misses = plain["misses"]
            running = misses["most_running_per_node"]
            rows.append(
                [
                    f"`{files[0]}`",
                    within(plain),
                    f"{plain['job_time']['p50']:.1%}",
                    f"{misses['waited_longer']} of {misses['count']}",
                    "" if running is None else f"{running:.2f}",
                    within(slot),
                ]
            )
        head = ["Trace", "Within 10%", "Median error", "Misses that waited longer"]
        return table([*head, "Attempts on a node then", "With hosts' delays"], rows)


def within(replay: dict[str, Any]) -> str:
    share, jobs = replay["succeeded_within_10_percent"], replay["succeeded"]
    return f"{round(share * jobs)} of {jobs} ({share:.0%})"


REPLAYED = [
    ["cs838-hive"],
    ["rumen/19-jobs.trace.json.gz", "rumen/19-jobs.topology.json.gz"],
    ["rumen/59-jobs.trace.json.gz"],
    ["rumen/2jobs2min-rumen-jh.json"],
    ["rumen/wordcount.json.gz"],
]
OTHER_HISTORIES = [
    ["jhist/sleep.jhist"],
    ["jhist/teragen.jhist"],
    ["rumen/2jobs2min-rumen-jh.json"],
    ["rumen/wordcount.json.gz"],
    ["text/sort.log"],
    ["text/wordcount.log.gz"],
    ["text/4-jobs.log.gz", "text/4-jobs.topology.json.gz"],
    ["rumen/19-jobs.trace.json.gz", "rumen/19-jobs.topology.json.gz"],
    ["rumen/59-jobs.trace.json.gz"],
]
HARDWARE = ["cluster.cores", "cluster.disk_speed", "network.host_link"]


def rewrite_tables(page: Path, mark: str, make: Callable[[str], str]) -> None:
    """Replaces what stands between each `<!-- MARK: NAME -->` and its `<!-- end -->`."""
    text = re.sub(
        rf"(<!-- {mark}: ([\w-]+) -->\n).*?(<!-- end -->)",
        lambda found: f"{found[1]}{make(found[2])}\n{found[3]}",
        page.read_text(encoding="utf-8"),
        flags=re.DOTALL,
    )
    page.write_text(text, encoding="utf-8")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--howdah", type=Path, default=ROOT / "target/release/howdah")
    histories = ROOT.parent / "shared/data/history"
    parser.add_argument("--histories", type=Path, default=histories)
    parser.add_argument("--page", type=Path, default=ROOT / "docs/accuracy.md")
    arguments = parser.parse_args()
    for path in [arguments.howdah, arguments.histories, arguments.page]:
        if not path.exists():
            parser.error(f"{path} does not exist")

    with tempfile.TemporaryDirectory() as scratch:
        study = Study(arguments.howdah.resolve(), arguments.histories, Path(scratch))
        tables = {
            "fitted": study.fitted,
            "other-clusters": study.other_clusters,
            "predicted": study.predicted,
            "other-bases": study.other_bases,
            "scaled": study.scaled,
            "recorded": study.recorded,
        }
        rewrite_tables(arguments.page, "table", lambda name: tables[name]())
    if study.misses:
        sys.exit("\n".join(study.misses))


if __name__ == "__main__":
    main()
