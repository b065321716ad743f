#!/usr/bin/env python3
"""Checks `howdah explain` on scenarios that each have one cause planted in them.

For each case it prints the cause that came first, and the gain of the first advice beside what
that advice gains on fresh seeds. The exit status is 1 if any cause is wrong, or any gain is off
by more than 5 points.

examples:
  scripts/planted.py
  scripts/planted.py --howdah target/release/howdah --seeds 40 '*Spark*'
"""

import argparse
import json
import subprocess
import sys
import tempfile
import tomllib
from fnmatch import fnmatch
from pathlib import Path
from statistics import fmean
from typing import Any

ROOT = Path(__file__).resolve().parent.parent
TABLES = ("cluster.", "network.", "scheduler.", "failures.", "workload.")
# Far from the seeds that `explain` tries.
FIRST_FRESH_SEED = 1001
BOUND = 0.05


def answer(howdah: Path, words: list[str], settings: dict[str, str]) -> Any:
    for key, value in settings.items():
        words = [*words, "--set" if key.startswith(TABLES) else "-D", f"{key}={value}"]
    done = subprocess.run(
        [howdah, *words, "--json"], capture_output=True, text=True, check=False
    )
    if done.returncode:
        sys.exit(done.stderr)
    return json.loads(done.stdout)


def mean_time(
    howdah: Path, scenario: Path, settings: dict[str, str], seeds: int
) -> float:
    runs = (
        answer(
            howdah,
            ["run", str(scenario), "--engine", "sequential", "--seed", str(seed)],
            settings,
        )
        for seed in range(FIRST_FRESH_SEED, FIRST_FRESH_SEED + seeds)
    )
    return fmean(run["results"]["jobs"]["duration_s"]["mean"] for run in runs)


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument(
        "pattern", nargs="?", default="*", help="the names of the cases to run"
    )
    parser.add_argument("--howdah", type=Path, default=ROOT / "target/release/howdah")
    parser.add_argument(
        "--cases", type=Path, default=ROOT / "tests/report/planted.toml"
    )
    parser.add_argument("--seeds", type=int, default=20, help="how many fresh seeds")
    arguments = parser.parse_args()
    howdah: Path = arguments.howdah
    planted = tomllib.loads(arguments.cases.read_text())
    cases = [
        case for case in planted["case"] if fnmatch(case["name"], arguments.pattern)
    ]

    found = held = 0
    print(
        "| Case | First cause | First advice | Its gain | On fresh seeds |\n|---|---|---|---|---|"
    )
    with tempfile.TemporaryDirectory() as folder:
        scenario = Path(folder) / "planted.toml"
        for case in cases:
            scenario.write_text(planted["base"][case["base"]] + case.get("more", ""))
            settings = {
                key.removeprefix("hadoop."): value
                for key, value in case.get("set", {}).items()
            }
            explained = answer(howdah, ["explain", str(scenario)], settings)
            first = explained["causes"][0]
            found += first["cause"] == case["cause"]
            cells = [case["name"], f"`{first['cause']}` {first['share']:.0%}"]
            for advice in explained["advice"][:1]:
                before, after = (
                    mean_time(howdah, scenario, it, arguments.seeds)
                    for it in (settings, settings | advice["set"])
                )
                held += abs(1 - after / before - advice["gain"]) <= BOUND
                cells += [
                    advice["what"],
                    f"{advice['gain']:.1%}",
                    f"{1 - after / before:.1%}",
                ]
            print(f"| {' | '.join(cells)} |", flush=True)
    print(
        f"\nOf {len(cases)} cases, the planted cause came first in {found}, and the first advice held in {held}."
    )
    return int(min(found, held) < len(cases))


if __name__ == "__main__":
    sys.exit(main())
