"""Timing msense and its peers in turn, after checking that they give the same results."""

import resource
import time
from collections.abc import Callable
from contextlib import nullcontext
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from benchmarks.speed.machine import Work

import msense

Call = Callable[[], Any]
Clock = Callable[[], float]

OURS, NARROW = "msense", "msense, AVX2"

ROUNDS = 11
ROUND_SECONDS = 0.005
MOST_SECONDS = 0.6  # for one contender's rounds, of which there are at least three
LONG_SECONDS = 2  # a call that takes longer is timed once
FAR_BEHIND = 3  # and so is a slow peer that takes this many times as long as another

AT_THE_LIMIT = 0.85
LEVEL = 0.9  # two runs differ by about that much


def close_to(tolerance: float) -> Callable[[Any, Any], None]:
    """Agreement within that share of the largest value."""

    def check(ours: Any, theirs: Any) -> None:
        theirs = np.reshape(theirs, np.shape(ours))
        np.testing.assert_allclose(ours, theirs, rtol=0, atol=tolerance * np.abs(theirs).max())

    return check


def same_labels(ours: np.ndarray, theirs: np.ndarray) -> None:
    """But for near ties, which rounding decides."""
    assert np.mean(ours == theirs) >= 0.995


def plural(count: int, noun: str = "row") -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


@dataclass
class Case:
    name: str
    target: float | None  # the ratio to reach against the fastest peer
    ours: Call
    peers: dict[str, Call] = field(default_factory=dict)
    check: Callable[[Any, Any], None] = np.testing.assert_array_equal
    # Peers that do comparable work but define it differently, so their results are not checked.
    rivals: dict[str, Call] = field(default_factory=dict)
    work: Work | None = None
    narrow: bool = True  # also time it with AVX2, where the processor has something wider
    concurrent: bool = False  # several threads or processes work, so only a wall clock will do


@dataclass(frozen=True)
class Timing:
    """What a case gave. `seconds` has each contender's time in each of its rounds."""

    name: str
    target: float | None
    seconds: dict[str, list[float]]
    unchecked: list[str] = field(default_factory=list)
    least_seconds: float | None = None  # at the machine's limits

    def median(self, contender: str = OURS) -> float:
        return float(np.median(self.seconds[contender]))

    @property
    def spread(self) -> float | None:
        low, high = np.percentile(self.seconds[OURS], [25, 75])
        return float(high - low) / self.median() if len(self.seconds[OURS]) > 2 else None

    @property
    def peer(self) -> str | None:
        return min(self.seconds.keys() - {OURS, NARROW}, key=self.median, default=None)

    @property
    def ratio(self) -> float | None:
        return self.peer and self.median(self.peer) / self.median()

    @property
    def aim(self) -> float | None:
        """The target, or level with a peer that is at the machine's limit."""
        if not (self.target and self.peer):
            return None
        at_limit = (self.least_seconds or 0) >= AT_THE_LIMIT * self.median(self.peer)
        return 1 if at_limit else self.target

    @property
    def met(self) -> bool:
        return not self.aim or round(self.ratio, 1) >= (LEVEL if self.aim == 1 else self.aim)


@dataclass(frozen=True)
class Bound:
    """A figure that has a limit of its own, and no peer."""

    name: str
    value: float
    most: float
    unit: str
    kind: str = "measured"

    @property
    def met(self) -> bool:
        return self.value <= self.most


def cpu_time() -> float:
    """Of this process, and of the children that it has waited for."""
    children = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.process_time() + children.ru_utime + children.ru_stime


def _timed(name: str, call: Call, repeats: int, clock: Clock) -> tuple[float, Any]:
    with msense.use_simd("avx2") if name == NARROW else nullcontext():
        start = clock()
        for _ in range(repeats):
            result = call()
        return max((clock() - start) / repeats, 1e-9), result


def _contenders(case: Case) -> dict[str, Call]:
    narrow = case.narrow and "avx2" in msense.simd_levels()[1:]
    return {**case.peers, **case.rivals, OURS: case.ours} | ({NARROW: case.ours} if narrow else {})


def check(case: Case, clock: Clock = time.perf_counter) -> dict[str, float]:
    """Runs each contender once, and gives the time that took."""
    seconds, results = {}, {}
    for name, call in _contenders(case).items():
        seconds[name], results[name] = _timed(name, call, 1, clock)
        for peer in case.peers if name in (OURS, NARROW) else ():
            try:
                case.check(results[name], results[peer])
            except AssertionError as error:
                raise AssertionError(f"{case.name}: {name} and {peer} disagree: {error}") from None
    return seconds


def run(case: Case, clock: Clock = time.perf_counter) -> Timing:
    calls, first = _contenders(case), check(case, clock)
    warm = {
        name: first[name] if first[name] > LONG_SECONDS else _timed(name, call, 1, clock)[0]
        for name, call in calls.items()
    }
    best_peer = min((warm[name] for name in case.peers | case.rivals), default=0)

    def rounds(name: str) -> int:
        behind = name not in (OURS, NARROW) and warm[name] > max(FAR_BEHIND * best_peer, 0.05)
        if behind or warm[name] > LONG_SECONDS:
            return 0
        return int(np.clip(MOST_SECONDS / warm[name], 3, ROUNDS))

    seconds = {name: [] if rounds(name) else [warm[name]] for name in calls}
    for number in range(ROUNDS):  # in turn, so that a busy moment slows all of them
        for name, call in calls.items():
            if number < rounds(name):
                repeats = int(ROUND_SECONDS / min([warm[name], *seconds[name]]))
                if repeats:  # the one before has left other things in the caches
                    _timed(name, call, 1 + repeats // 10, clock)
                seconds[name].append(_timed(name, call, max(repeats, 1), clock)[0])
    least = case.work and case.work.least_seconds()
    return Timing(case.name, case.target, seconds, list(case.rivals), least)
