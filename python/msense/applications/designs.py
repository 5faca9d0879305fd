"""cDeepArch's networks: what one costs by formula, and the largest that fits a budget."""

import math
from bisect import bisect_right
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from msense.layers import (
    ACTIVATIONS,
    AveragePool,
    BatchNorm,
    Conv2D,
    Dropout,
    Layer,
    MaxPool,
    Reshape,
)
from msense.settings import one_of, whole

Image = tuple[int, int, int]  # height, width, channels

POOLINGS = {"max": MaxPool, "average": AveragePool}
WIDTHS = range(2, 257, 2)

_GROWTH = 1, 2, 4  # of the filters from block to block
_KERNEL = 3


def as_image(shape: Sequence[int]) -> Image:
    """From features, time x channels, or height x width x channels."""
    if not 1 <= len(shape) <= 3:
        raise ValueError(f"an example must have one to three axes, not the shape {tuple(shape)}")
    height, width, channels = (1, 1, *shape)[-3:]
    return height, width, channels


@dataclass(frozen=True)
class Design:
    """Three blocks of a 3 x 3 convolution and 2 x 2 pooling, before the dense output layer.

    Along an axis of length 1 nothing slides, so sequences and rows of features suit it too.

    Args:
        width: the filters of the first block. The others have twice and four times as many.
        pooling, activation: one for all blocks, or one for each.
    """

    width: int = 16
    pooling: str | Sequence[str] = "max"
    activation: str | Sequence[str] = "relu"

    def __post_init__(self) -> None:
        if whole("width", self.width) == 0:
            raise ValueError("width must be at least 1")
        for name, known in ("pooling", POOLINGS), ("activation", ACTIVATIONS):
            given = getattr(self, name)
            choices = (given,) * len(_GROWTH) if isinstance(given, str) else tuple(given)
            if len(choices) != len(_GROWTH):
                raise ValueError(f"{name} must be one name, or one for each of three blocks")
            for choice in choices:
                one_of(name, choice, known)
            object.__setattr__(self, name, choices)

    def _images(self, shape: Sequence[int]) -> Iterator[Image]:
        """What each block reads, and then what the last one writes."""
        yield (image := as_image(shape))
        for growth in _GROWTH:
            image = max(image[0] // 2, 1), max(image[1] // 2, 1), growth * self.width
            yield image

    def layers(self, shape: Sequence[int]) -> list[Layer]:
        """For examples of that shape."""
        layers: list[Layer] = [Reshape(as_image(shape))]
        blocks = zip(self._images(shape), _GROWTH, self.pooling, self.activation, strict=False)
        for given, growth, pooling, activation in blocks:
            layers += [Conv2D(growth * self.width, _kernel(given), "linear"), BatchNorm(activation)]
            if given[:2] != (1, 1):
                layers.append(POOLINGS[pooling]((min(given[0], 2), min(given[1], 2))))
        return [*layers, Dropout(0.3)]

    def operations(self, shape: Sequence[int], classes: int) -> int:
        """The paper's count: over the layers, output pixels x filters x (kernel x channels + 1)."""
        *read, last = self._images(shape)
        convolutions = sum(
            given[0] * given[1] * growth * self.width * (math.prod(_kernel(given)) * given[2] + 1)
            for given, growth in zip(read, _GROWTH, strict=True)
        )
        return convolutions + classes * (math.prod(last) + 1)


def _kernel(image: Image) -> tuple[int, int]:
    return min(image[0], _KERNEL), min(image[1], _KERNEL)


def widest(operations: Callable[[int], int], used: Callable[[int], float]) -> int | None:
    """A width that fits a budget while the next does not, or None if not even the least does.

    Operations are proportional to cost, O = alpha x R, but only nearly. So alpha is taken anew from
    each width that is measured, and the formula says which to measure next.

    Args:
        used: measures the share of the budget that a width takes.
    """
    fits, too_wide = -1, len(WIDTHS)  # places in WIDTHS
    place = WIDTHS.index(8)
    while too_wide - fits > 1:
        share = used(WIDTHS[place])
        fits, too_wide = (place, too_wide) if share <= 1 else (fits, place)
        affordable = bisect_right(WIDTHS, operations(WIDTHS[place]) / share, key=operations) - 1
        place = min(max(affordable, fits + 1), too_wide - 1)
    return WIDTHS[fits] if fits >= 0 else None
