"""Building a model with branches."""

from collections.abc import Hashable
from functools import partial
from typing import Any

from msense import _native as native
from msense import labels, runtime
from msense.arrays import Clips, Ends, Floats
from msense.frontends import FrontEnd, Join
from msense.model import Model

INPUT = 0


class Wiring:
    """A builder whose calls take a value and return one. Branches share common front ends."""

    def __init__(self, width: int, rate: float) -> None:
        self._builder = native.builder_new(width, float(rate))
        self._made: dict[tuple[int, Hashable], int] = {}
        self._outputs: list[tuple[str, int, Any]] = []

    def add(self, value: int, add_stages: Any, *arguments: Any) -> int:
        """What a call such as `native.add_total` makes of the value."""
        native.builder_select(self._builder, value)
        add_stages(self._builder, *arguments)
        return int(native.builder_value(self._builder))

    def through(self, value: int, *steps: FrontEnd | Model) -> int:
        for step in steps:
            value = self.add(value, partial(self._append, step))
        return value

    def width(self, value: int) -> int:
        native.builder_select(self._builder, value)
        return int(native.builder_width(self._builder))

    def gate(self, value: int, control: int, threshold: float, column: int = 0) -> int:
        return self.add(value, native.add_gate, control, column, threshold)

    def rows(self, value: int, clips: Clips) -> tuple[Floats, Ends]:
        """What the value is for these inputs, and where its windows end."""
        native.builder_select(self._builder, value)
        model = native.builder_finish(self._builder)
        return native.run(model, clips, runtime.context(), 0)  # type: ignore[no-any-return]

    def deliver(self, name: str, value: int, classes: Any = None) -> None:
        self._outputs.append((name, value, classes))

    def finish(self, takes_rows: bool = False) -> Model:
        """If nothing is delivered, the latest value is the output."""
        for name, value, classes in self._outputs:
            self.add(value, labels.add_output, name, classes)
        return Model(native.builder_finish(self._builder), takes_rows=takes_rows)

    def _append(self, step: FrontEnd | Model, builder: Any) -> None:
        if isinstance(step, Model):
            native.add_model(builder, step.handle, False)
            return
        key = native.builder_value(builder), step.fingerprint()
        if key in self._made:
            native.builder_select(builder, self._made[key])
        elif isinstance(step, Join):
            step.add_to(builder, self._append)
        else:
            step.append_to(builder)
        self._made[key] = native.builder_value(builder)
