#!/usr/bin/env python3
"""Times Howdah beside its peers and beside itself, and prints the ratios as a Markdown table.

The commands of one piece of work take turns, so that a slow spell of the machine hits them all. Each
round gives one ratio of whole processes; the table has the median, the least and the most.
The exit status is 1 if a figure misses its target, or if two commands did different work. Standard
error says which.

examples:
  scripts/benchmark.py --list
  scripts/benchmark.py yunti-peak facebook-2009/threads no-flags --rounds 5
  scripts/benchmark.py --brief --release ../howdah-0.1.0/target/release
  scripts/benchmark.py 'phold-*' --root-sim /opt/root-sim/phold
  scripts/benchmark.py packets-dctcp --htsim /opt/htsim/flows
  scripts/benchmark.py --curve yunti-day
"""

import argparse
import math
import os
import platform
import sys
import tempfile
from collections.abc import Iterable, Sequence
from itertools import groupby
from pathlib import Path
from statistics import median

from benchmarking.case import Case
from benchmarking.catalogue import BRIEF_HOURS, HEADLINES, ROOT, Catalogue
from benchmarking.timing import Command, Failure, Sample, race

# With --brief, a piece of work starts no further round after this long.
BRIEF_WORK_S = 25


def figure(value: float) -> str:
    """Three significant digits, and no exponent."""
    return f"{value:,.0f}" if value >= 100 else f"{value:#.3g}"


def describe(command: Command, samples: Sequence[Sample]) -> str:
    # A projection's own time and memory are those of several runs.
    if "--project" in command.words:
        return command.label
    text = f"{command.label}: {figure(median(sample.seconds for sample in samples))} s"
    if memory := max(sample.memory for sample in samples):
        text += f", {memory / 2**20:,.0f} MiB"
    if undone := median(
        sample.engine.get("events_rolled_back", 0) for sample in samples
    ):
        text += f", {undone / samples[0].engine['events_committed']:.1%} undone"
    return text


def print_row(cells: Iterable[str]) -> None:
    print(f"| {' | '.join(cells)} |", flush=True)


def report(case: Case, samples: dict[Command, list[Sample]]) -> bool:
    """Prints the case's row, and says whether it met its target."""
    rounds = list(zip(*(samples[command] for command in case.commands)))
    values = [case.measure.of(of_round) for of_round in rounds]
    spread = figure(median(values))
    if len(values) > 1:
        spread += f" ({figure(min(values))}–{figure(max(values))})"
    fault = None
    if case.target is not None:
        more = case.measure.more_is_better
        if median(values) < case.target if more else median(values) > case.target:
            fault = f"its target is {'at least' if more else 'at most'} {case.target:g}"
    pairs = zip(samples[case.subject], samples[case.baseline or case.subject])
    if not all(case.check(*pair) for pair in pairs):
        spread, fault = "none", f"the check {case.check.__name__} failed"
    against = describe(case.baseline, samples[case.baseline]) if case.baseline else ""
    subject = describe(case.subject, samples[case.subject])
    print_row([f"`{case.name}`", subject, against, case.measure.name, spread])
    if fault:
        print(f"missed: {case.name} gave {spread}, and {fault}", file=sys.stderr)
    return fault is None


def parse() -> tuple[argparse.ArgumentParser, argparse.Namespace]:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    add = parser.add_argument
    add(
        "cases",
        nargs="*",
        metavar="CASE",
        help="a name from --list, either half of one, or a pattern [all]",
    )
    add(
        "--except",
        dest="excepted",
        action="append",
        default=[],
        metavar="CASE",
        help="leave these out; it may be repeated",
    )
    add("--list", action="store_true", help="name the cases, and run nothing")
    add("--rounds", type=int, default=3, metavar="N", help="turns of each command [3]")
    add(
        "--brief",
        action="store_true",
        help=f"fit a quarter of an hour: only the headline cases, one round of the long ones, and the first {BRIEF_HOURS} hours of the two longest",
    )
    add(
        "--curve",
        metavar="SCENARIO",
        help="instead, time this scenario on 1, 2, 4, ... threads, up to all cores",
    )
    add(
        "--root-sim",
        metavar="COMMAND",
        help="PHOLD on ROOT-Sim. It gets the flags of examples/phold.rs, and must print a JSON object with events_committed",
    )
    add(
        "--htsim",
        metavar="COMMAND",
        help="a flow list on htsim. It gets the flags of ns-3's program in the outside data, and must write the same file and print a JSON object",
    )
    add(
        "--load",
        type=float,
        metavar="X",
        help="for a trial, multiply the jobs of the large scenarios by this",
    )
    add(
        "--shared",
        type=Path,
        default=ROOT.parent / "shared",
        metavar="DIR",
        help="the outside data [../shared]",
    )
    add(
        "--bin",
        type=Path,
        metavar="DIR",
        help="a folder with howdah and examples/phold [a new release build]",
    )
    add(
        "--release",
        type=Path,
        metavar="DIR",
        help="such a folder of an earlier release, for the cases against it",
    )
    options = parser.parse_args()
    if options.rounds < 1 or (options.load is not None and not options.load > 0):
        parser.error("--rounds and --load must be above 0")
    options.bin = options.bin and options.bin.resolve()
    options.release = options.release and options.release.resolve()
    return parser, options


def select(
    parser: argparse.ArgumentParser, options: argparse.Namespace, catalogue: Catalogue
) -> list[Case]:
    cases = list(catalogue.curve(options.curve) if options.curve else catalogue.cases())
    for pattern in options.cases + options.excepted:
        if not any(case.matches(pattern) for case in cases):
            parser.error(f"there is no case {pattern!r}; --list names them")
    usual = HEADLINES if options.brief and not options.curve else ["*"]
    cases = [case for case in cases if any(map(case.matches, options.cases or usual))]
    excepted = list(options.excepted)
    for flag in ("root-sim", "htsim", "release"):
        given = getattr(options, flag.replace("-", "_"))
        if not (given or options.list) and any(it.matches(f"{flag}*") for it in cases):
            warning = f"warning: with no --{flag}, the cases against it are left out"
            print(warning, file=sys.stderr)
            excepted.append(f"{flag}*")
    return [case for case in cases if not any(map(case.matches, excepted))]


def main() -> int:
    parser, options = parse()
    if not options.curve and not (options.shared / "netref").is_dir():
        parser.error(
            f"{options.shared} does not hold the outside data; name that folder with --shared"
        )
    with tempfile.TemporaryDirectory() as scratch:
        catalogue = Catalogue(options, Path(scratch))
        cases = select(parser, options, catalogue)
        if options.list:
            print(*(case.name for case in cases), sep="\n")
            return 0
        catalogue.build(cases)
        cores = len(os.sched_getaffinity(0))
        load = f" A trial with {options.load:g} times the jobs." if options.load else ""
        rounds = f"{'up to ' * options.brief}{options.rounds}"
        print(f"{platform.machine()}, {cores} cores. Rounds: {rounds}.{load}\n")
        print_row(["Case", "Run", "Against", "Measure", "Median (least–most)"])
        print_row(["---"] * 5)
        met = []
        for work, of_one_work in groupby(cases, lambda case: case.work):
            together = list(of_one_work)
            commands = (command for case in together for command in case.commands)
            patience_s = BRIEF_WORK_S if options.brief else math.inf
            samples = race(work, commands, options.rounds, patience_s)
            met += [report(case, samples) for case in together]
    return 0 if met and all(met) else 1


if __name__ == "__main__":
    try:
        sys.exit(main())
    except (Failure, OSError) as failure:
        sys.exit(f"error: {failure}")
