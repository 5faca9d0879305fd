"""What all front ends share. Each one only says which stages it adds to a builder."""

from typing import Any, ClassVar, Self

from numpy.typing import NDArray
from sklearn.base import BaseEstimator, TransformerMixin

from msense import _native as native
from msense import runtime
from msense.arrays import Clips, Floats, as_clips, as_signal, width_of
from msense.model import Model
from msense.settings import configure, positive
from msense.stream import Stream

_MOST_CACHED = 64
_models: dict[tuple[type, str, int], Model] = {}


class FrontEnd(TransformerMixin, BaseEstimator, auto_wrap_output_keys=None):  # type: ignore[call-arg]
    """Learns nothing from data, so `fit` only notes the number of channels."""

    _audio: ClassVar[bool] = False  # takes int16 as PCM
    _keeps_channels: ClassVar[bool] = False  # so a one-dimensional signal stays one-dimensional

    def __init_subclass__(cls) -> None:
        super().__init_subclass__(auto_wrap_output_keys=None)

    def add_to(self, builder: Any) -> None:
        """Appends this front end's stages."""
        raise NotImplementedError

    @property
    def input_rate(self) -> float:
        """The sample rate that this front end is made for, or 0 if it takes any."""
        return positive("rate", self.rate) if hasattr(self, "rate") else 0

    def __call__(self, signal: Any) -> Floats:
        """The features of one signal: samples, or samples x channels."""
        samples = as_signal(signal, "signal", rate=self.input_rate, pcm=self._audio)
        model = self._model(width_of(samples))
        rows: Floats = native.run(model.handle, [samples], runtime.context(), 0)[0]
        output = model.output()
        if not output.per_window:
            return rows[:, 0] if self._keeps_channels and samples.ndim == 1 else rows
        if len(rows) == 0:
            raise ValueError(f"signal {model.explain_silence(len(samples), output)}")
        return rows[0]  # type: ignore[no-any-return]

    def fit(self, X: Any, y: Any = None) -> Self:
        self.n_channels_ = width_of(self._clips(X)[0])
        self._model(self.n_channels_)
        return self

    def transform(self, X: Any) -> NDArray[Any]:
        """The features of many clips: one array, or an array of objects if their lengths differ."""
        clips = self._clips(X)
        return self._model(width_of(clips[0])).run(clips)

    def stream(self, channels: int | None = None, **options: Any) -> Stream:
        """Opens a stream, for as many channels as were fitted or else for one."""
        return self._model(channels or getattr(self, "n_channels_", 1)).stream(**options)

    def _configure(self, config: Any) -> Any:
        """Sets the fields of a C config that share a name with a parameter that is not None."""
        given = {name: value for name, value in self.get_params().items() if value is not None}
        return configure(config, **{name: given[name] for name in given if hasattr(config, name)})

    def _clips(self, X: Any) -> Clips:
        clips = as_clips(X, rate=self.input_rate, pcm=self._audio)
        if len(clips) == 0:
            raise ValueError("X must hold at least one clip")
        return clips

    def _model(self, width: int) -> Model:
        """Building tables takes longer than a short signal does, so models are kept."""
        settings = [
            value.tolist() if hasattr(value, "tolist") else value
            for name, value in vars(self).items()
            if not name.endswith("_")
        ]
        key = (type(self), repr(settings), width)
        model = _models.get(key)
        if model is None:
            builder = native.builder_new(width, self.input_rate)
            self.add_to(builder)
            model = Model(native.builder_finish(builder))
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
