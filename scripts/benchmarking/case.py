"""What a case compares, and how it checks that both sides did their work."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase

from .timing import Command, Sample

# Two simulators draw different random numbers, so their PHOLD events agree only this closely.
PHOLD_TOLERANCE = 0.01


Round = Sequence[Sample]


@dataclass(frozen=True)
class Measure:
    """A figure from one sample of each of a case's commands."""

    name: str
    of: Callable[[Round], float]
    more_is_better: bool


SPEED = Measure("Times as fast", lambda it: it[1].seconds / it[0].seconds, True)
TIME = Measure("Times as long", lambda it: it[0].seconds / it[1].seconds, False)
MEMORY = Measure("Times the memory", lambda it: it[0].memory / it[1].memory, False)
GIBIBYTES = Measure("Memory in GiB", lambda it: it[0].memory / 2**30, False)


def speed_up(projected: Sample, threads: int) -> float:
    projections = projected.engine["projection"]
    return next(float(at["speed_up"]) for at in projections if at["threads"] == threads)


def projected_at(threads: int) -> Measure:
    """Of a projection alone, or with timed runs of another program and of this one's sequential engine."""

    def of(samples: Round) -> float:
        projected, *timed = samples
        faster = timed[0].seconds / timed[1].seconds if timed else 1
        return speed_up(projected, threads) * faster

    return Measure(f"Times as fast, projected on {threads}", of, True)


def projection_error(samples: Round) -> float:
    projected, two, sequential = samples
    return 100 * abs(speed_up(projected, 2) * two.seconds / sequential.seconds - 1)


PROJECTION_ERROR = Measure("Error on 2 threads, in %", projection_error, False)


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


def same_jobs(a: Sample, b: Sample) -> bool:
    """Two releases' digests differ, but the same jobs succeed and read as much."""
    ours, theirs = (sample.printed["results"] for sample in (a, b))
    keys = (("jobs", "submitted"), ("jobs", "succeeded"), ("bytes", "input"))
    return all(ours[part][key] == theirs[part][key] for part, key in keys)


def as_many_tasks(a: Sample, b: Sample) -> bool:
    """As many tasks succeeded, and they moved as many bytes."""
    ours, theirs = (sample.printed["results"] for sample in (a, b))
    keys = {"tasks": ("maps", "reduces"), "bytes": ("input", "shuffle", "output")}
    return all(ours[it][key] == theirs[it][key] for it in keys for key in keys[it])


def same_bytes_sent(a: Sample, b: Sample) -> bool:
    moved = [it.printed["results"]["network"]["bytes"] for it in (a, b)]
    return bool(moved[0]["other"] == moved[1]["other"])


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
    # A third run that the measure needs.
    bridge: Command | None = None

    @property
    def name(self) -> str:
        return f"{self.work}/{self.aspect}"

    @property
    def commands(self) -> list[Command]:
        return [it for it in (self.subject, self.baseline, self.bridge) if it]

    def matches(self, pattern: str) -> bool:
        names = (self.name, self.work, self.aspect)
        return any(fnmatchcase(name, pattern) for name in names)
