"""How long a sensor may sleep during each activity, and what that saves."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from msense import _native as native
from msense.files import PathLike
from msense.settings import positive, whole
from msense.targets.device import Link, read_link

if TYPE_CHECKING:
    import pandas as pd

Trace = Iterable[tuple[Any, float]]
Seconds = Mapping[Any, float] | float  # for each activity, or for all


def _ticks(name: str, seconds: Any, tick: float, least: int = 1) -> NDArray[np.uint32]:
    """Rounds to the nearest tick, but a latency, which may be 0, never up."""
    exact = np.asarray(seconds, float) / positive("tick", tick)
    ticks = np.round(exact) if least else np.floor(exact + 1e-6)
    if not ((ticks >= least) & (ticks < 2**32)).all():
        raise ValueError(f"{name} must be from {least} to 2^32 ticks of {tick:g} s")
    return ticks.astype(np.uint32)  # type: ignore[no-any-return]


def _for_each(name: str, seconds: Seconds, activities: Iterable[Any]) -> list[float]:
    if not isinstance(seconds, Mapping):
        return [seconds for _ in activities]
    try:
        return [seconds[activity] for activity in activities]
    except KeyError as missing:
        raise ValueError(f"the activity {missing} has no {name}") from None


def sensor_period(
    durations: Sequence[float], latency: float, *, share: float | None = None, tick: float = 1
) -> float:
    """The seconds between samples during an activity that has lasted for these `durations`.

    Args:
        latency: the seconds within which its end is to be noticed.
        share: None for OpenSense's Algorithm 1, which is on time for every past duration, and so
            comes down to `latency + tick` on a long history. Otherwise the share of ends to notice
            on time, in the past and wherever they may fall between samples.
        tick: all times are rounded to multiples of this.
    """
    given = _ticks("durations", durations, tick), int(_ticks("latency", latency, tick, 0))
    if share is None:
        return tick * int(native.sensor_period(*given))
    return tick * int(native.sensor_period_for_share(*given, positive("share", share)))


@dataclass(frozen=True)
class Replay:
    transmissions: int
    lateness: float  # seconds, summed over the activities that were seen
    worst: float
    late: int  # activities whose end was noticed after the latency
    unseen: int  # activities that fell between two samples
    on_time: float  # the share of all that were neither
    energy_mj: float  # modelled


def _transmission_mj(link: Link | PathLike, packet_bytes: int) -> float:
    radio = link if isinstance(link, Link) else read_link(link)
    event_uj = radio.base_mw * radio.round_trip_ms / 2  # a round trip takes two
    bits_nj = radio.up_mw_per_mbps * 8 * whole("packet_bytes", packet_bytes)
    return event_uj / 1e3 + bits_nj / 1e6


def replay(
    trace: Trace,
    periods: Seconds,
    latency: Seconds,
    *,
    tick: float = 1,
    link: Link | PathLike = "ble",
    packet_bytes: int = 20,
) -> Replay:
    """Samples a trace of (activity, seconds) at the period of the activity last seen. The periods
    and the latency are each one number, or a dictionary by activity.

    The energy of a transmission is that of one connection event of the `link`, and of sending
    `packet_bytes`. It leaves out the events that keep a connection alive while nothing is sent.
    """
    events = list(trace)
    if not events:
        raise ValueError("trace must have at least one activity")
    labels, seconds = zip(*events, strict=True)
    numbers = {label: n for n, label in enumerate(dict.fromkeys(labels))}
    durations = _ticks("durations", seconds, tick)
    latencies = _ticks("latency", _for_each("latency", latency, labels), tick, 0)
    sent, lateness, worst, late, unseen = native.replay_trace(
        np.column_stack([[numbers[label] for label in labels], durations, latencies]),
        _ticks("periods", _for_each("period", periods, numbers), tick),
    )
    on_time = 1 - (late + unseen) / len(events)
    energy = sent * _transmission_mj(link, packet_bytes)
    return Replay(sent, lateness * tick, worst * tick, late, unseen, on_time, energy)


def compare_periods(
    history: Mapping[Any, Sequence[float]],
    trace: Trace,
    latency: Seconds,
    *,
    share: float = 0.8,
    tick: float = 1,
    link: Link | PathLike = "ble",
    packet_bytes: int = 20,
) -> "pd.DataFrame":
    """Replays a trace with a fixed period of `latency`, with each activity's shortest duration in
    `history`, and with both kinds of `sensor_period`. Each is a row."""
    import pandas as pd  # which takes longer to import than all the rest

    limits = dict(zip(history, _for_each("latency", latency, history), strict=True))

    def periods(share: float | None) -> dict[Any, float]:
        return {a: sensor_period(d, limits[a], share=share, tick=tick) for a, d in history.items()}

    strict = periods(None)
    policies = {
        "fixed": {a: tick * max(1, int(_ticks("latency", s, tick, 0))) for a, s in limits.items()},
        "minimum interval": {activity: min(durations) for activity, durations in history.items()},
        "algorithm 1": strict,
        f"{share:.0%} on time": periods(share),
    }
    events = list(trace)
    rows = {
        name: asdict(
            replay(events, chosen, latency, tick=tick, link=link, packet_bytes=packet_bytes)
        )
        | {"periods": chosen}
        for name, chosen in policies.items()
    }
    return pd.DataFrame.from_dict(rows, orient="index")
