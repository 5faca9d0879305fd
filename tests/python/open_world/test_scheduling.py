from dataclasses import replace

import numpy as np
import pytest

from msense.open_world import compare_periods, replay, sensor_period
from msense.targets.device import read_link

HISTORY = {"A": [5, 9, 11, 16, 19], "B": [3, 7, 15, 20, 23], "C": [10, 18, 23, 31, 39]}
TRACE = [("C", 18), ("A", 11), ("B", 7), ("A", 11), ("C", 31)]


def test_the_example_of_the_slides():
    link = replace(read_link("ble"), base_mw=1, round_trip_ms=40, up_mw_per_mbps=50)
    table = compare_periods(HISTORY, TRACE, 2, link=link, packet_bytes=25)
    assert table.loc["algorithm 1", "periods"] == {"A": 3, "B": 3, "C": 4}
    totals = table[["transmissions", "lateness", "late"]].to_numpy().tolist()
    assert totals[:3] == [[39, 2, 0], [12, 10, 2], [22, 5, 0]]
    assert table.loc["algorithm 1", "energy_mj"] == pytest.approx(22 * (0.02 + 0.01))


def test_the_period_is_the_longest_that_is_never_late(rng):
    for _ in range(200):
        durations, latency = rng.integers(1, 60, rng.integers(1, 5)), rng.integers(0, 6)
        fitting = [t for t in range(1, durations.min() + 1) if (-durations % t <= latency).all()]
        assert sensor_period(durations, latency) == max(fitting)
        periods = range(1, min(durations.min(), 2 * latency + 2) + 1)
        halves = [t for t in periods if np.mean(-durations % t <= latency) >= 0.5]
        assert sensor_period(durations, latency, share=0.5) == max(halves)
    assert sensor_period([2**32 - 1, 2**32 - 2], 0) == 1


@pytest.mark.parametrize(("share", "least"), [(1, 5), (0.8, 6), (0.5, 9)])
def test_a_share_holds_on_durations_not_seen_and_does_not_collapse(rng, share, least):
    history = rng.integers(30, 300, 2000)
    assert sensor_period(history, 4) == 5
    period = sensor_period(history, 4, share=share)
    assert period >= least
    assert np.mean(-history % period <= 4) >= share
    trace = [("A", seconds) for seconds in rng.integers(30, 300, 5000)]
    assert replay(trace, period, 4).on_time >= share - 0.02


def test_a_replay_matches_a_sensor_that_is_followed_tick_by_tick(rng):
    periods = {0: 2, 1: 7, 2: 19}
    labels, durations = rng.integers(3, size=300), rng.integers(1, 30, 300)
    ends = np.cumsum(durations)
    now, sent, lateness = 0, 0, {}
    while now < ends[-1]:
        seen = np.searchsorted(ends, now, side="right")
        now += periods[labels[seen]]
        sent += 1
        lateness[seen] = now - ends[seen]
    late = np.array(list(lateness.values()))
    result = replay(zip(labels, durations, strict=True), periods, 3)
    assert (result.transmissions, result.lateness, result.worst) == (sent, late.sum(), late.max())
    assert (result.late, result.unseen) == ((late > 3).sum(), 300 - len(late))
    assert result.unseen > 0


def test_each_activity_can_have_a_latency_of_its_own():
    latency = {"A": 1, "B": 2, "C": 9}
    table = compare_periods(HISTORY, TRACE, latency)
    assert table.loc["fixed", "periods"] == latency
    assert table.loc["algorithm 1", "periods"] == {"A": 2, "B": 3, "C": 10}
    # At a period of 10, the five ends are noticed 2, 1, 4, 3 and 2 s late.
    assert [replay(TRACE, 10, limit).late for limit in (latency, 1, 2, 9)] == [2, 4, 2, 0]
    assert replay(TRACE, 10, {"A": 9, "B": 9, "C": 1}).late == 2
    assert replay(TRACE, 10, {"A": 9, "B": 3, "C": 9}).late == 1


def test_ticks_can_be_fractions_of_a_second():
    assert sensor_period([d / 10 for d in HISTORY["C"]], 0.2, tick=0.1) == pytest.approx(0.4)
    assert sensor_period([30, 31, 32], 1.9) == 2  # a latency is never rounded up


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: sensor_period([], 2), "durations"),
        (lambda: sensor_period([5, 0.2], 2), "durations"),
        (lambda: sensor_period([5, np.nan], 2), "durations"),
        (lambda: sensor_period([5], -1), "latency"),
        (lambda: sensor_period([5], 1, share=80), "share"),
        (lambda: replay([], 2, 2), "trace"),
        (lambda: replay(TRACE, {"A": 2}, 2), "'C' has no period"),
        (lambda: compare_periods(HISTORY, TRACE, {"A": 2}), "'B' has no latency"),
    ],
)
def test_bad_times_are_named(call, cause):
    with pytest.raises(ValueError, match=cause):
        call()
