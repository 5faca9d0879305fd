"""What a model's outputs are like."""

from dataclasses import dataclass
from typing import Any

from numpy.typing import NDArray

from msense import _native as native
from msense import labels


@dataclass(frozen=True)
class Output:
    name: str
    index: int
    width: int
    rate: float  # rows a second, or 0
    probabilities: bool
    per_window: bool
    window: float | None  # seconds, where the model cuts sliding windows
    hop: float | None
    shortest: int  # the fewest input rows that can give a row
    classes: NDArray[Any] | None


def describe_output(handle: Any, index: int) -> Output:
    info = native.model_output(handle, index)
    texts = [native.model_label(handle, index, label) for label in range(info.labels)]
    classes = labels.decode(texts, info.label_type) if texts else None
    if classes is not None:
        classes.flags.writeable = False
    rate = info.window_rate or 1
    return Output(
        name=info.name,
        index=index,
        width=info.width,
        rate=info.rate,
        probabilities=info.meaning == native.PROBABILITIES,
        per_window=info.per_window,
        window=info.window_length / rate or None,
        hop=info.window_hop / rate or None,
        shortest=info.shortest,
        classes=classes,
    )
