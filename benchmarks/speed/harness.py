"""Timing msense and its peers in turn, after checking that they give the same results."""

import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np

Call = Callable[[], Any]

ROUNDS = 15
ROUND_SECONDS = 0.01
MOST_SECONDS = 4  # for all rounds of one contender, of which there are at least three


def close_to(tolerance: float) -> Callable[[Any, Any], None]:
    """Agreement within that share of the largest value."""

    def check(ours: Any, theirs: Any) -> None:
        theirs = np.reshape(theirs, np.shape(ours))
        np.testing.assert_allclose(ours, theirs, rtol=0, atol=tolerance * np.abs(theirs).max())

    return check


@dataclass
class Case:
    name: str
    target: float  # the ratio to reach against the fastest peer
    ours: Call
    peers: dict[str, Call]
    check: Callable[[Any, Any], None]
    # Peers that do comparable work but define it differently, so their results are not checked.
    rivals: dict[str, Call] = field(default_factory=dict)


Suite = Callable[[], Iterator[Case]]


def _seconds(call: Call, repeats: int) -> float:
    start = time.perf_counter()
    for _ in range(repeats):
        call()
    return (time.perf_counter() - start) / repeats


def run(case: Case) -> dict[str, Any]:
    ours = case.ours()
    for name, peer in case.peers.items():
        try:
            case.check(ours, peer())
        except AssertionError as error:
            raise AssertionError(f"{case.name}: msense and {name} disagree") from error
    for rival in case.rivals.values():
        rival()

    calls = {"msense": case.ours, **case.peers, **case.rivals}
    first = {name: _seconds(call, 1) for name, call in calls.items()}
    times: dict[str, list[float]] = {name: [] for name in calls}
    for number in range(ROUNDS):  # in turn, so that a busy moment slows all of them
        for name, call in calls.items():
            if number < 3 or number * first[name] < MOST_SECONDS:
                times[name].append(_seconds(call, max(1, int(ROUND_SECONDS / first[name]))))

    us = {name: 1e6 * float(np.median(values)) for name, values in times.items()}
    fastest = min(list(us)[1:], key=us.__getitem__)
    low, high = np.percentile(times["msense"], [25, 75])
    return {
        "work": case.name,
        "msense_us": us["msense"],
        "spread": float(1e6 * (high - low) / us["msense"]),
        "peer": fastest,
        "peer_us": us[fastest],
        "ratio": us[fastest] / us["msense"],
        "target": case.target,
        "all_us": us,
    }
