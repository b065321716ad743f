"""What a case compares, and how it checks that both sides did their work."""

from collections.abc import Callable
from dataclasses import dataclass
from fnmatch import fnmatchcase

from .timing import Command, Sample

# Two simulators draw different random numbers, so their PHOLD events agree only this closely.
PHOLD_TOLERANCE = 0.01


@dataclass(frozen=True)
class Measure:
    """A figure from a sample of the subject and one of the baseline."""

    name: str
    of: Callable[[Sample, Sample], float]
    more_is_better: bool


SPEED = Measure("Speed, as a ratio", lambda a, b: b.seconds / a.seconds, True)
TIME = Measure("Time, as a ratio", lambda a, b: a.seconds / b.seconds, False)
MEMORY = Measure("Memory, as a ratio", lambda a, b: a.memory / b.memory, False)
GIBIBYTES = Measure("Memory in GiB", lambda a, _: a.memory / 2**30, False)


def bound_at(threads: int) -> Measure:
    def bound(sample: Sample, _: Sample) -> float:
        bounds = sample.engine["profile"]["speed_up_bounds"]
        return next(float(at["bound"]) for at in bounds if at["threads"] == threads)

    return Measure(f"Bound at {threads} threads", bound, True)


def same_results(a: Sample, b: Sample) -> bool:
    """The digest, and with it a scenario's other results."""
    key = "results" if "results" in a.printed else "digest"
    return bool(a.printed[key] == b.printed[key])


def as_many_events(a: Sample, b: Sample) -> bool:
    share = b.engine.get("events_committed", 0) / a.engine["events_committed"]
    return bool(abs(share - 1) <= PHOLD_TOLERANCE)


def every_job_succeeded(a: Sample, b: Sample) -> bool:
    jobs = [sample.printed["results"]["jobs"] for sample in (a, b)]
    return all(each["succeeded"] == each["submitted"] for each in jobs)


def as_many_jobs(times: int) -> Callable[[Sample, Sample], bool]:
    """So many times the baseline's jobs, give or take rounding, and all succeeded."""

    def check(a: Sample, b: Sample) -> bool:
        more, fewer = (it.printed["results"]["jobs"]["submitted"] for it in (a, b))
        return abs(more - times * fewer) <= times and every_job_succeeded(a, b)

    return check


def ten_times_the_bytes(a: Sample, b: Sample) -> bool:
    moved = [it.printed["results"]["network"]["bytes"]["other"] for it in (a, b)]
    return bool(moved[0] == 10 * moved[1])


@dataclass(frozen=True)
class Case:
    """One row of the table. Cases of the same work share their runs."""

    work: str
    aspect: str
    subject: Command
    baseline: Command | None
    measure: Measure
    target: float | None = None
    check: Callable[[Sample, Sample], bool] = same_results

    @property
    def name(self) -> str:
        return f"{self.work}/{self.aspect}"

    @property
    def commands(self) -> list[Command]:
        return [self.subject, self.baseline] if self.baseline else [self.subject]

    def matches(self, pattern: str) -> bool:
        names = (self.name, self.work, self.aspect)
        return any(fnmatchcase(name, pattern) for name in names)
