"""What all plots share. Import it only to draw, since matplotlib is slow to load."""

import io
from collections.abc import Iterable
from typing import Any

import matplotlib.figure
from matplotlib.axes import Axes
from matplotlib.ticker import EngFormatter, LogLocator, MaxNLocator, NullFormatter


class Figure(matplotlib.figure.Figure):
    """It shows in a notebook without pyplot, which would keep every figure alive."""

    def __init__(self, width: float, height: float) -> None:
        super().__init__(figsize=(width, height), layout="constrained")

    def png(self, dpi: float = 100) -> bytes:
        image = io.BytesIO()
        self.savefig(image, format="png", dpi=dpi)
        return image.getvalue()

    _repr_png_ = png

    def legend_beside(self, handles: Iterable[Any], names: Iterable[str], **style: Any) -> None:
        """The names stay text, even with dollar signs or a leading underscore."""
        names = list(names)
        blanks = [" "] * len(names)
        legend = self.legend(handles, blanks, loc="outside right center", frameon=False, **style)
        for text, name in zip(legend.get_texts(), names, strict=True):
            text.set(text=name, parse_math=False)


def cost_axis(axes: Axes, title: str, steps: tuple[int, ...]) -> None:
    """Where the costs drawn lie far apart, x is logarithmic, with those steps in each decade."""
    least, most = axes.dataLim.intervalx
    wide = most > 5 * least
    axes.set(xscale="log" if wide else "linear", xlabel=title)
    axes.xaxis.set_major_locator(LogLocator(subs=steps) if wide else MaxNLocator(4))
    axes.xaxis.set_major_formatter(EngFormatter() if "bytes" in title else "{x:g}")
    axes.xaxis.set_minor_formatter(NullFormatter())
    axes.grid(alpha=0.25)
