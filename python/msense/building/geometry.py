"""How a kernel slides over an input."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any

from msense import _native as native
from msense.settings import configure


@dataclass(frozen=True)
class Axis:
    size: int
    kernel: int = 1
    stride: int = 1
    dilation: int = 1
    before: int = 0  # padding
    after: int = 0

    @property
    def reach(self) -> int:
        return (self.kernel - 1) * self.dilation + 1

    @property
    def outputs(self) -> int:
        return (self.before + self.size + self.after - self.reach) // self.stride + 1

    def same(self, *, extra_first: bool = False) -> "Axis":
        """Padded so that it gives ceil(size / stride) outputs."""
        total = max((self.size - 1) // self.stride * self.stride + self.reach - self.size, 0)
        before = total - total // 2 if extra_first else total // 2
        return replace(self, before=before, after=total - before)


SINGLE = Axis(1)


def native_geometry(axes: Sequence[Axis], channels: int) -> Any:
    """For one or two axes."""
    geometry = configure(native.geometry(), channels=channels)
    for target, axis in zip((geometry.height, geometry.width), [SINGLE, *axes][-2:], strict=True):
        configure(target, **asdict(axis))
    return geometry
