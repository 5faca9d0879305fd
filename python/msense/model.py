"""A model: the bytes that every target runs. Nothing here imports scikit-learn."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from numpy.typing import NDArray

from msense import _native as native
from msense import runtime
from msense.arrays import (
    Clips,
    Floats,
    as_clips,
    as_floats,
    as_signal,
    check_rate,
    squeezed,
    unpack,
)
from msense.display import description
from msense.display.forms import describe_form
from msense.engine import MOST_STEP_ROWS, Engine, LocalEngine, Profile
from msense.files import PathLike, read_limited, write_atomically
from msense.outputs import Output, describe_output
from msense.settings import choose, positive, window_samples
from msense.stream import Stream

if TYPE_CHECKING:
    from msense.targets import Footprint, Sizes, TargetLike

_LONGEST_CLIP_SECONDS = 600
LONGEST_CLIP_IN_LITTLE_RAM = 10


class ClipError(ValueError):
    """One of many clips gave no result."""

    def __init__(self, index: int, problem: str) -> None:
        super().__init__(index, problem)
        self.index = index
        self.problem = problem

    def __str__(self) -> str:
        return f"clip {self.index} {self.problem}"


@dataclass(frozen=True)
class Stage:
    kind: str
    inputs: tuple[int, ...]  # 0 is the model's input, and n the output of stage n - 1
    width: int
    nbytes: int
    work: int  # operations for each row read, estimated from the shapes
    form: str  # of its weights, if they are compressed


class Model:
    """A list of stages from raw input to outputs. Make one with `convert` or `load`.

    A model of feature rows takes `X` as rows x features. Any other takes many clips, clips first,
    as one array or as a sequence of signals. One that cuts sliding windows gives the results of all
    windows of all clips, one after another.
    """

    def __init__(
        self,
        handle: Any,
        target: str = "cpu",
        engine: Engine | None = None,
        takes_rows: bool = True,
    ) -> None:
        info = native.model_describe(handle)
        self.handle = handle
        self.target = target
        self.rate: float = info.rate
        self.width: int = info.width
        self.nbytes: int = info.size
        sizes = (native.model_dimension(handle, axis) for axis in range(native.MAX_DIMENSIONS))
        self.dimensions: tuple[int, ...] = tuple(filter(None, sizes)) or (info.width,)
        self.largest_difference: float | None = None  # from its source, if `convert` checked that
        self.audio: bool = info.audio
        outputs = [describe_output(handle, index) for index in range(info.outputs)]
        routed = outputs[0].window == outputs[0].shortest == 1  # each row is a window of its own
        self.takes_rows: bool = takes_rows and (info.rowwise or routed) and info.rate == 0
        self.outputs = {output.name: output for output in outputs}
        self._first = outputs[0]
        self._deadline: float | None = None
        self._longest_clip = _LONGEST_CLIP_SECONDS
        self._engine = engine or LocalEngine(handle)
        quick = self.takes_rows and not engine
        self._row_runners: dict[int, Any] | None = {} if quick else None

    @classmethod
    def from_bytes(cls, data: bytes) -> Self:
        return cls(native.model_load(np.frombuffer(data, np.uint8)))

    def to_bytes(self, *, huffman: bool = False) -> bytes:
        """With `huffman`, under codes that make it smaller to store, and that loading undoes."""
        if not huffman:
            return bytes(native.model_describe(self.handle).bytes)
        container = np.empty(native.container_size(self.handle), np.uint8)
        native.container_write(self.handle, container)
        return container.tobytes()

    def save(self, path: PathLike, *, huffman: bool = False) -> None:
        """Writes the file atomically."""
        write_atomically(path, self.to_bytes(huffman=huffman))

    def __reduce__(self) -> tuple[Any, ...]:
        return _restore, (self.to_bytes(), self.target)

    @property
    def classes(self) -> NDArray[Any] | None:
        return self._first.classes

    @cached_property
    def stages(self) -> list[Stage]:
        count = native.model_describe(self.handle).stages
        infos = (native.model_stage(self.handle, index) for index in range(count))
        return [
            Stage(
                s.kind,
                tuple(dict.fromkeys((s.input, s.second_input))),
                s.width,
                s.bytes,
                s.work,
                describe_form(self.handle, index),
            )
            for index, s in enumerate(infos)
        ]

    def __repr__(self) -> str:
        kinds = " > ".join(stage.kind for stage in self.stages)
        return f"<Model {kinds}, {self.nbytes:,} bytes, on {self.target}>"

    def _repr_html_(self) -> str:
        return description.html(self)

    def on(self, target: "TargetLike", *, deadline: float | None = None) -> "Model":
        """The same model on another processor. Its worker ends with `close`, or with it.

        A worker that takes over `deadline` seconds for one step, 30 by default, raises WorkerError.
        """
        if target == "cpu":  # which should not pay for importing the others
            return Model(self.handle)
        from msense import targets

        chosen = targets.find(target)
        if chosen.name == "cpu":
            return Model(self.handle)
        targets.check_flash(self, chosen)
        moved = Model(self.handle, chosen.name, targets.engine_for(chosen, self.handle, deadline))
        moved._deadline = deadline
        if chosen.ram is not None:
            moved._longest_clip = LONGEST_CLIP_IN_LITTLE_RAM
        return moved

    def footprint(self, X: Any, target: "TargetLike | None" = None) -> "Footprint":
        """The count or time for a row or clip of `X`, and the flash and peak RAM, on a target.

        A model that is too big for the target is measured all the same, and `refusal` says so.
        """
        from msense import targets

        return targets.footprint(self, X, self.target if target is None else target)

    def export(
        self,
        folder: PathLike,
        target: "TargetLike | None" = None,
        *,
        longest_clip: float | None = None,
        overwrite: bool = False,
    ) -> "Sizes | None":
        """Writes a C project with this model, only the stages that it uses, and a self-test.

        Args:
            target: an emulated board. Its firmware is then built too, and its sizes returned.
            longest_clip: the seconds, or rows without a rate, that stages which need a whole clip
                get room for; by default 10 s or 1,000 rows.
            overwrite: replace an earlier export in the folder.
        """
        from msense import targets

        return targets.export(self, folder, target, longest_clip, overwrite)

    def close(self) -> None:
        self._engine.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def run(self, X: Any, output: str | None = None, *, rate: float | None = None) -> NDArray[Any]:
        """The raw values of an output, by default the first. `rate`, if given, is checked."""
        if self._row_runners is not None and output is None:
            quick: Floats | None = native.run_rows(self._row_runner(), X)
            if quick is not None:
                return quick
        return self._gather(X, self.output(output), rate, decide=False)

    def predict(
        self, X: Any, output: str | None = None, *, rate: float | None = None
    ) -> NDArray[Any]:
        """The label of each row or clip."""
        if self._row_runners is not None and output is None:
            quick: NDArray[Any] | None = native.predict_rows(self._row_runner(), X)
            if quick is not None:
                return quick
        return self._gather(X, self.output(output), rate, decide=True)

    def predict_proba(
        self, X: Any, output: str | None = None, *, rate: float | None = None
    ) -> NDArray[Any]:
        """The probability of each class, in the order of `classes`."""
        if not self.output(output).probabilities:
            raise ValueError(
                "this model gives no probabilities; run() gives its raw outputs, "
                "and SVMClassifier(probability=True) calibrates an SVM"
            )
        return self.run(X, output, rate=rate)

    def profile(self, X: Any) -> Profile:
        """The cost of each stage on each row or clip, run one at a time on this model's target."""
        clips = self._clips(X)
        if self.takes_rows:
            clips = clips[0][:, np.newaxis]
        if len(clips) == 0:
            raise ValueError("X must hold something to profile")
        return self._engine.profile(clips)

    def windowed(self, seconds: float, hop: float | None = None) -> "Model":
        """This model on sliding windows of its input, every `hop` seconds; None for no overlap."""
        if not self.rate:
            raise ValueError("windows need a model of samples with a rate")
        builder = native.builder_new(self.width, self.rate)
        native.add_windows(builder, *window_samples(seconds, hop, self.rate))
        native.add_model(builder, self.handle, True)
        return Model(native.builder_finish(builder)).on(self.target, deadline=self._deadline)

    def stepwise(self) -> "Model":
        """A recurrent network that takes its steps as they come, and gives a result after each.

        Its state lasts until the end of a clip, so the last result is that of the whole sequence.
        """
        builder = native.builder_new(
            self.dimensions[-1] if self.takes_rows else self.width, self.rate
        )
        native.add_stepwise(builder, self.handle)
        return Model(native.builder_finish(builder)).on(self.target, deadline=self._deadline)

    def stream(
        self,
        output: str | Iterable[str] | None = None,
        *,
        window: float | None = None,
        hop: float | None = None,
        longest_clip: float | None = None,
    ) -> Stream:
        """Opens a stream. With `window`, it is that of `windowed(window, hop)`.

        Several outputs, such as all of `outputs`, share one pass through the stages.

        Without windows, all that is pushed up to a flush is one clip, and stages that need a whole
        clip get room for `longest_clip` seconds: by default 600, or 10 on a microcontroller.
        """
        if window is not None or hop is not None:
            return self.windowed(positive("window", window), hop).stream(output)
        seconds = self._longest_clip if longest_clip is None else longest_clip
        longest = int(positive("longest_clip", seconds) * (self.rate or 1000))
        config = native.stream_defaults(self.rate)
        if self.target == "cpu":
            config = native.batch_config(self.handle, 1, MOST_STEP_ROWS, 0)
        config.longest_clip = longest
        names = [output] if output is None or isinstance(output, str) else dict.fromkeys(output)
        chosen = [self.output(name) for name in names]
        numbers = tuple(each.index for each in chosen)
        prepare = partial(as_signal, name="chunk", rate=self.rate, pcm=self.audio)
        by_name = not isinstance(output, str | None)
        return Stream(self._engine.open(config, numbers), prepare, chosen, self.handle, by_name)

    def output(self, name: str | None = None) -> Output:
        return self._first if name is None else choose("output", name, self.outputs)

    def _row_runner(self) -> Any:
        runners = self._row_runners
        assert runners is not None
        if runtime.simd not in runners:
            runners[runtime.simd] = native.row_runner(self.handle, runtime.simd, self.classes)
        return runners[runtime.simd]

    def _clips(self, X: Any) -> Clips:
        if not self.takes_rows:
            return as_clips(X, rate=self.rate, pcm=self.audio)
        rows = as_floats(X, "X")
        if rows.ndim < 2 or (
            rows.shape[1:] != (self.width,)
            and squeezed(rows.shape[1:]) != squeezed(self.dimensions)
        ):
            raise ValueError(
                f"X must be rows x {' x '.join(map(str, self.dimensions))}, not {rows.shape}"
            )
        return [rows.reshape(len(rows), self.width)]

    def _gather(self, X: Any, output: Output, rate: float | None, decide: bool) -> NDArray[Any]:
        if decide and output.classes is None:
            raise ValueError(
                f"the output {output.name!r} has no labels; use run(), or convert it with labels="
            )
        check_rate(rate, self.rate, "X")
        clips = self._clips(X)
        rows, ends = self._engine.run(clips, output.index)
        for index, clip in enumerate(clips if output.window and not self.takes_rows else ()):
            if len(clip) < output.shortest:
                raise ClipError(index, self.explain_silence(len(clip), output))
        if output.per_window and len(rows) < len(ends):
            empty = int(np.argmin(np.diff(ends, prepend=0)))
            if output.window:
                raise ValueError(f"window {empty} gives no result; stream() skips silent windows")
            raise ClipError(empty, self.explain_silence(len(clips[empty]), output))
        result = (
            output.classes[rows.argmax(axis=1)] if decide and output.classes is not None else rows
        )
        return result if self.takes_rows or output.per_window else unpack(result, ends)

    def explain_silence(self, length: int, output: Output) -> str:
        """Why a clip of that many rows gave no row."""
        if length >= output.shortest:
            return "gives no result: all of it was dropped as silence, or by a gate"
        unit = "samples" if self.rate else "rows"
        return f"is too short: it has {length} {unit}, and the minimum is {output.shortest}"


def _restore(data: bytes, target: str) -> Model:
    model = Model.from_bytes(data)
    return model if target == "cpu" else model.on(target)


def load(path: PathLike) -> Model:
    """Reads a model file, which is checked in full and never executed."""
    try:
        return Model.from_bytes(read_limited(path, b"msn", 2, "an msense model"))
    except ValueError as error:
        raise ValueError(f"{path}: {error}") from None
