"""Front ends for any kind of signal, and for the frames that others give."""

from collections.abc import Callable, Sequence
from dataclasses import KW_ONLY
from typing import Any

from numpy.typing import NDArray

from msense import _native as native
from msense.arrays import Floats
from msense.frontends.base import FrontEnd
from msense.settings import parameters, positive, samples_in, whole, window_samples


@parameters
class Resample(FrontEnd):
    """Changes the sample rate from `rate` to `to`, without delay. int16 is taken as PCM."""

    _audio = True
    _keeps_channels = True

    rate: float
    to: float

    def add_to(self, builder: Any) -> None:
        native.add_resample(builder, positive("to", self.to))


@parameters
class Windows(FrontEnd):
    """Cuts whole windows of `seconds` every `hop` seconds; None for no overlap.

    Later steps treat each window as a clip, and a model with this step streams timed decisions.
    `transform` gives the windows of all clips one after another, so a pipeline is fitted on data
    that is already cut: see `Dataset.windowed`.
    """

    _keeps_channels = True

    rate: float
    seconds: float
    hop: float | None = None

    def add_to(self, builder: Any) -> None:
        native.add_windows(builder, *window_samples(self.seconds, self.hop, self.rate))

    def _present(self, rows: Floats, channels: tuple[int, ...]) -> NDArray[Any]:
        return rows.reshape(-1, samples_in("seconds", self.seconds, self.rate), *channels)


@parameters
class Stack(FrontEnd):
    """One row for a clip, as networks take it: its middle `length` rows, end to end.

    A shorter clip has its end rows repeated. With `channels_first`, the row lists each column's
    values in turn, which is how PyTorch's one-dimensional layers have them.
    """

    length: int
    _: KW_ONLY
    channels_first: bool = False

    def add_to(self, builder: Any) -> None:
        native.add_stack(builder, whole("length", self.length))
        if self.channels_first:
            native.add_transpose(builder, int(self.length))

    def dimensions(self, width: int) -> tuple[int, int]:
        """Of a row of that width."""
        return (
            (width // self.length, self.length)
            if self.channels_first
            else (self.length, width // self.length)
        )


@parameters
class Deltas(FrontEnd):
    """Appends `order` time derivatives: slopes over `reach` rows each way, the ends repeated."""

    order: int = 1
    reach: int = 2

    def add_to(self, builder: Any) -> None:
        native.add_deltas(builder, whole("order", self.order), whole("reach", self.reach))


@parameters
class Context(FrontEnd):
    """Lays each row between the `past` rows before it and the `future` rows after, as one row."""

    past: int
    future: int

    def add_to(self, builder: Any) -> None:
        native.add_context(builder, whole("past", self.past), whole("future", self.future))


@parameters
class Normalize(FrontEnd):
    """Takes each column's running mean off and, with `variance`, divides by its running deviation.

    All rows so far count alike until there are `memory` of them; older rows then fade at that pace.
    """

    _keeps_channels = True

    memory: int = 300
    _: KW_ONLY
    variance: bool = True

    def add_to(self, builder: Any) -> None:
        native.add_normalize(builder, whole("memory", self.memory), bool(self.variance))


@parameters
class Join(FrontEnd):
    """The rows of several front ends side by side. Each must give one row for a clip.

    Args:
        parts: front ends, or lists of front ends to be run one after another.
    """

    parts: Sequence[FrontEnd | Sequence[FrontEnd]]

    def chains(self) -> list[Sequence[FrontEnd]]:
        chains = [[part] if isinstance(part, FrontEnd) else part for part in self.parts]
        if not chains or not all(isinstance(chain, list | tuple) and chain for chain in chains):
            raise ValueError("parts must hold front ends, or lists of them")
        return chains

    @property
    def input_rate(self) -> float:
        return max(step.input_rate for chain in self.chains() for step in chain[:1])

    def _takes_pcm(self) -> bool:
        return any(chain[0]._takes_pcm() for chain in self.chains())

    def add_to(
        self, builder: Any, append: Callable[[FrontEnd, Any], None] = FrontEnd.append_to
    ) -> None:
        """`append` adds each step of the parts, and may reuse one that the builder has."""
        start = native.builder_value(builder)
        joined = None
        for chain in self.chains():
            native.builder_select(builder, start)
            for step in chain:
                append(step, builder)
            if joined is not None:
                newest = native.builder_value(builder)
                native.builder_select(builder, joined)
                native.add_join(builder, newest)
            joined = native.builder_value(builder)
