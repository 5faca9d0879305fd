"""What all front ends share. Each one only says which stages it adds to a builder."""

from collections.abc import Hashable
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, TransformerMixin

from msense import _native as native
from msense import runtime
from msense.arrays import Clips, Floats, as_clips, as_signal, is_stack, pack, width_of
from msense.model import Model
from msense.settings import configure, positive
from msense.stream import Stream

_MOST_CACHED = 64
_PLAIN = {int, float, bool, str, type(None)}
_models: dict[Hashable, Model] = {}


def _fingerprint(value: Any) -> Hashable:
    if isinstance(value, FrontEnd):
        return value.fingerprint()
    if isinstance(value, list | tuple | np.ndarray):
        return tuple(map(_fingerprint, value))
    return repr(value)


class FrontEnd(TransformerMixin, BaseEstimator, auto_wrap_output_keys=None):  # type: ignore[call-arg]
    """Learns nothing from data, so `fit` only notes the number of channels."""

    _audio: ClassVar[bool] = False  # takes int16 as PCM
    _keeps_channels: ClassVar[bool] = False  # so a one-dimensional signal stays one-dimensional

    def __init_subclass__(cls) -> None:
        super().__init_subclass__(auto_wrap_output_keys=None)

    def add_to(self, builder: Any) -> None:
        """Appends this front end's stages."""
        raise NotImplementedError

    def append_to(self, builder: Any) -> None:
        """The same, after other steps, which must give the rate that this one is made for."""
        given, wanted = native.builder_rate(builder), self.input_rate
        if wanted and not np.isclose(given, wanted, rtol=1e-6):
            name = type(self).__name__
            raise ValueError(
                f"{name} has rate={wanted:g}, and the step before it gives {given:g} Hz"
            )
        self.add_to(builder)

    @property
    def input_rate(self) -> float:
        """The sample rate that this front end is made for, or 0 if it takes any."""
        return positive("rate", self.rate) if hasattr(self, "rate") else 0

    def __call__(self, signal: Any) -> NDArray[Any]:
        """The features of one signal: samples, or samples x channels."""
        plain = type(signal) is np.ndarray and signal.dtype == np.float32 and 0 < signal.ndim < 3
        samples = signal if plain else self._signal(signal)
        model = self._model(width_of(samples))
        rows: Floats = native.run(model.handle, [samples], runtime.context(), 0)[0]
        output = model.output()
        if output.per_window and len(rows) == 0:
            raise ValueError(f"signal {model.explain_silence(len(samples), output)}")
        result = self._present(rows, samples.shape[1:])
        return result[0] if output.per_window else result

    def fit(self, X: Any, y: Any = None) -> Self:
        self.n_channels_ = width_of(self._clips(X)[0])
        self._model(self.n_channels_)
        return self

    def transform(self, X: Any) -> NDArray[Any]:
        """The rows of many clips: one array, or an array of objects if their lengths differ."""
        clips = self._clips(X)
        result = self._model(width_of(clips[0])).run(clips)
        if not self._keeps_channels or clips[0].ndim > 1:
            return result
        return pack([clip[:, 0] for clip in result]) if result.dtype == object else result[..., 0]

    def stream(self, **options: Any) -> "FrontEndStream":
        """Opens a stream for as many channels as its first chunk has."""
        return FrontEndStream(self, options)

    def fingerprint(self) -> Hashable:
        """Equal for front ends that do the same."""
        return type(self).__qualname__, *[
            value if type(value) in _PLAIN else _fingerprint(value)
            for name, value in vars(self).items()
            if name[-1] != "_"
        ]

    def _present(self, rows: Floats, channels: tuple[int, ...]) -> NDArray[Any]:
        """Rows as users expect them. `channels` is () for a one-dimensional signal."""
        return rows.reshape(len(rows), *channels) if self._keeps_channels else rows

    def _configure(self, config: Any, *left_out: str) -> Any:
        """Sets the fields of a C config that share a name with a parameter that is not None."""
        given = {name: value for name, value in self.get_params().items() if value is not None}
        shared = {name for name in given if hasattr(config, name)} - set(left_out)
        return configure(config, **{name: given[name] for name in shared})

    def _takes_pcm(self) -> bool:
        return self._audio

    def _signal(self, signal: Any) -> Floats:
        return as_signal(signal, "signal", rate=self.input_rate, pcm=self._takes_pcm())

    def _clips(self, X: Any) -> Clips:
        clips = X if is_stack(X) else as_clips(X, rate=self.input_rate, pcm=self._takes_pcm())
        if len(clips) == 0:
            raise ValueError("X must hold at least one clip")
        return clips

    def _model(self, width: int) -> Model:
        """Building tables takes longer than a short signal does, so models are kept."""
        key = (self.fingerprint(), width)
        model = _models.get(key)
        if model is None:
            builder = native.builder_new(width, self.input_rate)
            self.add_to(builder)
            model = Model(native.builder_finish(builder), takes_rows=False)
            if len(_models) >= _MOST_CACHED:
                _models.clear()
            _models[key] = model
        return model

    def __sklearn_is_fitted__(self) -> bool:
        return True

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.requires_fit = False
        tags.input_tags.three_d_array = True
        return tags


class FrontEndStream:
    """Has the `push` and `flush` of a `Stream`, and gives what calling the front end gives."""

    def __init__(self, front_end: FrontEnd, options: dict[str, Any]) -> None:
        self._front_end = front_end
        self._options = options
        self._rate, self._pcm = front_end.input_rate, front_end._takes_pcm()
        self._channels: tuple[int, ...] = ()
        self._stream: Stream | None = None

    def push(self, chunk: Any) -> NDArray[Any]:
        samples = as_signal(chunk, "chunk", rate=self._rate, pcm=self._pcm)
        if self._stream is None and (len(samples) > 0 or samples.ndim > 1):
            self._channels = samples.shape[1:]
            self._stream = self._front_end._model(width_of(samples)).stream(**self._options)
        return self._front_end._present(self._opened().push(samples), self._channels)

    def flush(self) -> NDArray[Any]:
        return self._front_end._present(self._opened().flush(), self._channels)

    def _opened(self) -> Stream:
        """Until the channels are known, a stream of one stands in to give empty results."""
        return self._stream or self._front_end._model(1).stream(**self._options)
