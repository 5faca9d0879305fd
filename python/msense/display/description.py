"""A model for people to read, as text or as HTML."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from msense.display import notebook
from msense.display.text import printable

if TYPE_CHECKING:
    from msense.model import Model


def _input(model: "Model") -> str:
    shape = f"channel(s) at {model.rate:g} Hz" if model.rate else "features"
    return f"input: {model.width} {shape}"


def _stages(model: "Model") -> list[dict[str, object]]:
    return [
        {
            "value": value,
            "stage": stage.kind,
            "reads": ",".join(map(str, stage.inputs)),
            "width": stage.width,
            "bytes": f"{stage.nbytes:,}",
            "operations a row": f"{stage.work:,}",
            "": stage.form,
        }
        for value, stage in enumerate(model.stages, 1)
    ]


def _outputs(model: "Model") -> Iterator[str]:
    for output in model.outputs.values():
        kind = "probabilities" if output.probabilities else "values"
        each = "window" if output.per_window else "row"
        yield f"output {output.name!r}: {output.width} {kind} for each {each}"
        if output.window and not model.takes_rows:
            yield f"windows: {output.window:g} s every {output.hop:g} s"
        if output.classes is not None:
            yield f"classes: {', '.join(map(printable, output.classes))}"


def text(model: "Model") -> str:
    line = "{:>5}  {:<12}{:>6}{:>8}{:>12}{:>18}  {}".format
    rows = _stages(model)
    stages = [line(*cells).rstrip() for cells in [*rows[:1], *(row.values() for row in rows)]]
    return "\n".join([f"{model.nbytes:,} bytes", _input(model), "", *stages, "", *_outputs(model)])


def html(model: "Model") -> str:
    title = f"Model of {model.nbytes:,} bytes, on {model.target}"
    return notebook.table(_stages(model), [_input(model), *_outputs(model)], title)
