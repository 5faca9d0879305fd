"""The learner that runs on a device, in a block of memory that never grows."""

from dataclasses import dataclass
from functools import cached_property
from threading import Lock
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from msense import _native as native
from msense import runtime
from msense.arrays import Floats
from msense.building.examples import labelled
from msense.building.parts import chain
from msense.labels import decode
from msense.model import Model
from msense.open_world.clusters import Numbers
from msense.settings import positive

_VERDICT = np.dtype([("label", np.int32), ("novelty", np.float32)])


@dataclass(frozen=True)
class Vectors:
    """The extreme vectors, with the Weibull of each one's distances to other classes."""

    rows: Floats
    classes: NDArray[Any]  # numbers
    support: NDArray[Any]  # the rows that each stands for
    shapes: NDArray[Any]
    scales: NDArray[Any]


class Learner:
    """An `msense_learner`. Its classes are numbered, and -1 is the unknown. `to_bytes` gives what
    `msense_learner_load` takes on any target."""

    def __init__(self, config: Any, unknown: str) -> None:
        config.simd = runtime.simd
        self._adopt(native.learner_size(config), native.learner_open, config, unknown)

    def _adopt(self, size: int, start: Any, *arguments: Any) -> None:
        self.memory = np.empty(size, np.uint8)
        self._handle = start(*arguments, self.memory)
        self._lock = Lock()  # other threads run during the long calls
        self._snapshots: dict[Model, Model] = {}

    def _call(self, function: Any, *arguments: Any) -> Any:
        with self._lock:
            return function(self._handle, *arguments)

    def _change(self, function: Any, *arguments: Any) -> Any:
        with self._lock:
            self._snapshots.clear()
            vars(self).pop("labels", None)
            return function(self._handle, *arguments)

    @classmethod
    def from_bytes(cls, data: bytes) -> Self:
        state = np.frombuffer(data, np.uint8)
        learner = cls.__new__(cls)
        learner._adopt(native.state_needs(state), native.learner_load, state, runtime.simd)
        return learner

    def to_bytes(self) -> bytes:
        with self._lock:
            state = np.empty(native.learner_describe(self._handle).state_size, np.uint8)
            native.learner_save(self._handle, state)
        return state.tobytes()

    def __reduce__(self) -> tuple[Any, ...]:
        return self.from_bytes, (self.to_bytes(),)

    @property
    def info(self) -> Any:
        """An `msense_learner_info`: `vectors`, `queued`, `pending_steps`, `dropped_rows` ..."""
        return self._call(native.learner_describe)

    @property
    def names(self) -> list[str]:
        """Of the classes, and then of the unknown."""
        return [self._call(native.learner_name, c) for c in (*range(self.info.classes), -1)]

    @property
    def label_type(self) -> int:
        info = self.info  # which the config points into
        return int(info.config.label_type)

    @cached_property
    def labels(self) -> NDArray[Any]:
        """The names, as their own type."""
        return decode(self.names, self.label_type)

    @property
    def threshold(self) -> float:
        return float(self.info.rejecting)

    @property
    def room(self) -> int:
        """The free places in the queue."""
        info = self.info
        return int(info.config.queue - info.queued)

    @property
    def vectors(self) -> Vectors:
        info = self.info
        rows = np.empty((info.vectors, info.config.width), np.float32)
        facts = [self._call(native.learner_vector, i, row) for i, row in enumerate(rows)]
        return Vectors(rows, *(np.array([fact[i] for fact in facts]) for i in range(4)))

    def teach(self, rows: Floats, numbers: NDArray[Any], names: list[str]) -> None:
        self._change(native.learner_teach, labelled(rows, numbers), names, runtime.context())

    def set_thresholds(self, rejecting: float, familiar: float) -> None:
        self._change(native.learner_set_thresholds, rejecting, familiar)

    def _judge(self, function: Any, rows: Floats, *arguments: Any) -> NDArray[Any]:
        verdicts = np.empty(len(rows), _VERDICT)
        self._call(function, rows, *arguments, verdicts.view(np.int32))
        return verdicts

    def novelty(self, rows: Floats) -> Floats:
        return self._judge(native.learner_classify, rows)["novelty"]

    def observe(self, rows: Floats, wearers: NDArray[np.uint32]) -> Numbers:
        return self._judge(native.learner_observe_pooled, rows, wearers)["label"]

    def clusters_in(self, rows: Floats) -> Numbers:
        """The cluster of each row, as `discover` would find them. -1 is no cluster."""
        info, numbers = self.info, np.empty(len(rows), np.int32)
        config = info.config
        limits = config.link * info.margin, config.radius * info.margin
        native.find_clusters(rows, config.metric, *limits, runtime.context(), numbers)
        return numbers

    def discover(self) -> int:
        return int(self._change(native.learner_discover))

    def learn(self) -> int:
        return int(self._change(native.learner_learn, 2**31))

    def learn_within(self, idle: float, step: float, *, timed: bool = True) -> int:
        """Takes the pending steps that fit in `idle` seconds if each lasts `step`, or, if `timed`,
        as long as the slowest so far. Returns their number."""
        ticks = [round(min(positive(*x), 1e9) * 1e9) for x in (("idle", idle), ("step", step))]
        clock = native.process_clock if timed else None
        return int(self._change(native.learner_learn_within, *ticks, clock))

    def rename(self, label: int, name: str) -> None:
        self._change(native.learner_rename, label, name)

    def merge(self, label: int, into: int) -> None:
        self._change(native.learner_merge, label, into)

    def forget(self, label: int) -> None:
        self._change(native.learner_forget, label)

    def snapshot(self, embedding: Model) -> Model:
        """A model that gives the present verdicts on what `embedding` takes."""
        with self._lock:
            if embedding not in self._snapshots:
                builder = chain(embedding)
                native.add_learner(builder, self._handle)
                self._snapshots[embedding] = Model(native.builder_finish(builder))
            return self._snapshots[embedding]
