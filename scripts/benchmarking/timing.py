"""Runs commands in turns, and times them."""

import json
import os
import shlex
import subprocess
import sys
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

# A command that is quicker than this is repeated within its turn, and its median counts.
LEAST_TURN_S = 0.5


class Failure(Exception):
    """A command failed, or did other work than it should have."""


@dataclass(frozen=True)
class Command:
    """A program that prints one JSON object."""

    label: str
    words: tuple[str | Path, ...]
    # If not 0, it is held to this many cores, together with a process that only spins.
    crowded_cores: int = 0


@dataclass(frozen=True)
class Sample:
    seconds: float
    printed: dict[str, Any]

    @property
    def engine(self) -> dict[str, Any]:
        """A scenario's summary has the engine's figures in an object, and PHOLD has nothing else."""
        return dict(self.printed.get("engine", self.printed))

    @property
    def memory(self) -> int:
        return int(self.engine.get("peak_memory_bytes", 0))


def call(words: Sequence[str | Path], cwd: Path | None = None) -> None:
    if subprocess.run(words, cwd=cwd, stdout=sys.stderr, check=False).returncode:
        raise Failure(f"{shlex.join(map(str, words))} failed")


@contextmanager
def busy_neighbour(cores: int) -> Iterator[None]:
    """Holds what is started meanwhile to a few cores, so that a larger machine has none to spare either."""
    allowed = os.sched_getaffinity(0)
    os.sched_setaffinity(0, sorted(allowed)[:cores])
    # It ends by itself if this script is killed.
    spin = f"import os\nwhile os.getppid() == {os.getpid()}: sum(range(100_000))"
    with subprocess.Popen([sys.executable, "-c", spin]) as neighbour:
        try:
            yield
        finally:
            neighbour.kill()
            os.sched_setaffinity(0, allowed)


def run_once(command: Command) -> Sample:
    started = time.perf_counter()
    done = subprocess.run(command.words, capture_output=True, text=True, check=False)
    seconds = time.perf_counter() - started
    line = shlex.join(map(str, command.words))
    if done.returncode:
        raise Failure(f"{line} ended with status {done.returncode}\n{done.stderr}")
    try:
        return Sample(seconds, json.loads(done.stdout))
    except json.JSONDecodeError as error:
        raise Failure(f"{line} did not print one JSON object") from error


def take_turn(command: Command) -> Sample:
    if command.crowded_cores:
        with busy_neighbour(command.crowded_cores):
            return take_turn(replace(command, crowded_cores=0))
    samples: list[Sample] = []
    while sum(sample.seconds for sample in samples) < LEAST_TURN_S:
        samples.append(run_once(command))
    return sorted(samples, key=lambda sample: sample.seconds)[len(samples) // 2]


def race(
    work: str, commands: Iterable[Command], rounds: int, patience_s: float
) -> dict[Command, list[Sample]]:
    """Runs each command once a round, and backwards in every other round. No round starts after `patience_s`."""
    samples: dict[Command, list[Sample]] = {command: [] for command in commands}
    started = time.perf_counter()
    for number in range(rounds):
        if number and time.perf_counter() - started > patience_s:
            break
        for command in reversed(samples) if number % 2 else samples:
            samples[command].append(take_turn(command))
            seconds = samples[command][-1].seconds
            print(
                f"{work}, round {number + 1}, {command.label}: {seconds:.3f} s",
                file=sys.stderr,
            )
    return samples
