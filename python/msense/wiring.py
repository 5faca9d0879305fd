"""Building a model with branches."""

from collections.abc import Hashable, Sequence
from typing import Any

import numpy as np

from msense import _native as native
from msense import labels, runtime
from msense.arrays import Clips, Ends, Floats
from msense.frontends import FrontEnd, Join
from msense.model import Model

INPUT = 0


class Wiring:
    """A builder whose calls take a value and return one. Branches share what they have in common."""

    def __init__(self, width: int, rate: float) -> None:
        self.builder = native.builder_new(width, rate)
        self._made: dict[tuple[int, Hashable], int] = {}
        self._outputs: list[tuple[str, int, Sequence[Any] | None]] = []

    def add(self, value: int, add_stages: Any, *arguments: Any) -> int:
        """What a call such as `native.add_total` makes of the value."""
        native.builder_select(self.builder, value)
        add_stages(self.builder, *arguments)
        return int(native.builder_value(self.builder))

    def through(self, value: int, *steps: FrontEnd | Model) -> int:
        for step in steps:
            if isinstance(step, Model):
                value = self.add(value, native.add_model, step.handle, False)
                continue
            key = value, step.fingerprint()
            if key not in self._made:
                self._made[key] = (
                    self._join(value, step)
                    if isinstance(step, Join)
                    else self.add(value, step.append_to)
                )
            value = self._made[key]
        return value

    def gate(self, value: int, control: int, threshold: float, column: int = 0) -> int:
        return self.add(value, native.add_gate, control, column, threshold)

    def rows(self, value: int, clips: Clips) -> tuple[Floats, Ends]:
        """What the value is for these inputs, and where its windows end."""
        native.builder_select(self.builder, value)
        model = native.builder_finish(self.builder)
        return native.run(model, clips, runtime.context(), 0)  # type: ignore[no-any-return]

    def deliver(self, name: str, value: int, classes: Any = None) -> None:
        self._outputs.append((name, value, classes))

    def finish(self, takes_rows: bool = False) -> Model:
        for name, value, classes in self._outputs:
            texts = (
                ([], native.LABEL_TEXT) if classes is None else labels.encode(np.asarray(classes))
            )
            self.add(value, native.add_output, name, *texts)
        return Model(native.builder_finish(self.builder), takes_rows=takes_rows)

    def _join(self, value: int, join: Join) -> int:
        joined, *others = (self.through(value, *chain) for chain in join.chains())
        for other in others:
            joined = self.add(joined, native.add_join, other)
        return joined
