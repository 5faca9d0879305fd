"""The pipelines that are compared and trained by default, for each kind of signal."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from sklearn.pipeline import make_pipeline

import msense
from msense.data import Dataset
from msense.settings import choose
from msense.study.choice import Choice

CLASSIFIERS = {
    "dnn": msense.DNNClassifier,
    "gmm": msense.GMMClassifier,
    "svm": msense.SVMClassifier,
    "tree": msense.TreeClassifier,
    "forest": msense.ForestClassifier,
}
DEFAULT_MODELS = ("dnn", "gmm", "svm", "tree")


def _scores_frames(classifier: Any) -> bool:
    return isinstance(classifier, msense.GMMClassifier)


def _plp(rate: float, channels: int, classifier: Any) -> Any:
    summary = [] if _scores_frames(classifier) else [msense.Summary()]
    return make_pipeline(msense.PLP(rate), *summary, classifier)


def _sounding_frames(rate: float) -> list[Any]:
    """Deltas come after frames are dropped, so that they never span the step into silence."""
    digital_silence = msense.SilenceGate(
        rate, threshold_db=-140, block_ms=max(1, 2000 / rate), hold_ms=0
    )
    return [digital_silence, msense.PLP(rate, deltas=0)]


def _detailed(rate: float, channels: int, classifier: Any) -> Any:
    summary = [] if _scores_frames(classifier) else [msense.Summary()]
    return make_pipeline(*_sounding_frames(rate), msense.Deltas(), *summary, classifier)


def _robust(rate: float, channels: int, classifier: Any) -> Any:
    if _scores_frames(classifier):
        features = [msense.Loudest(30), msense.Deltas()]
    else:
        loud = [msense.Loudest(20), msense.Deltas(), msense.Summary()]
        texture = msense.Statistics(["mean", "std", "skewness", "mean_step"], lags=[1, 4, 16])
        features = [msense.Join([loud, [msense.Loudest(100), texture]])]
    return msense.Augmented(
        make_pipeline(*_sounding_frames(rate), *features, classifier), snr_db=(10, 30)
    )


def _audio(rate: float, channels: int, classifier: Any) -> Any:
    recipes = {"robust": _robust, "detailed": _detailed}
    return Choice(
        {name: recipe(rate, channels, classifier) for name, recipe in recipes.items()},
        [recipe(rate, channels, msense.SVMClassifier()) for recipe in recipes.values()],
    )


def _motion(rate: float, channels: int, classifier: Any) -> Any:
    return make_pipeline(msense.Motion(rate), classifier)


def _basic(rate: float, channels: int, classifier: Any) -> Any:
    return make_pipeline(msense.Motion(rate, "basic"), classifier)


def _eeg(rate: float, channels: int, classifier: Any) -> Any:
    features = [msense.BandPower(rate, log=True), msense.Hjorth()]
    # Against the mean of two channels, each is just the other upside down.
    reference = [msense.Reference()] if channels > 2 else []
    joined = msense.Join(features + [msense.Correlation()] * (channels > 1))
    return make_pipeline(*reference, joined, msense.SelectFeatures(), classifier)


@dataclass(frozen=True)
class Recipe:
    description: str
    make: Callable[[float, int, Any], Any]  # from the rate, the channels and a classifier
    highest_rate: float = np.inf
    # Recordings are cut into windows of this many seconds, half overlapping, if they are longer
    # than `longest` as a rule or, unless they are `uneven`, differ in length.
    window: float = 5
    longest: float = 30
    uneven: bool = True


RECIPES = {
    "audio": Recipe(
        "robust, or detailed (which gain and noise upset) if 5 points better in training",
        _audio,
        16000,
    ),
    "robust": Recipe(
        "PLP of the loud frames and how all vary, trained with added noise too", _robust, 16000
    ),
    "detailed": Recipe("PLP of all frames, with their level and background", _detailed, 16000),
    "plp": Recipe("PLP at 8 kHz and its plain summary, as in Lane and Georgiev (2015)", _plp, 8000),
    "motion": Recipe("the rich motion features", _motion, window=4, longest=10, uneven=False),
    "basic": Recipe(
        "7 statistics of each axis and their correlations",
        _basic,
        window=4,
        longest=10,
        uneven=False,
    ),
    "eeg": Recipe(
        "log band powers, Hjorth parameters and correlations, chosen by t-test",
        _eeg,
        window=2,
        longest=10,
        uneven=False,
    ),
    "rows": Recipe(
        "the rows as they are", lambda rate, channels, classifier: make_pipeline(classifier)
    ),
}


def _name_for(data: Dataset, name: str | None) -> str:
    if name is None and data.rate and not data.kind:
        raise ValueError("it is not clear what kind of signal this is; give --kind or --recipe")
    name = name or (data.kind if data.rate else None) or "rows"
    choose("recipe", name, RECIPES)
    if (name == "rows") == bool(data.rate):
        raise ValueError(
            f"recipe: {name} does not fit {'signals' if data.rate else 'rows of features'}"
        )
    return name


def rate_for(data: Dataset, name: str | None = None) -> float | None:
    """The rate at which a recipe takes this data."""
    return data.rate and min(data.rate, RECIPES[_name_for(data, name)].highest_rate)


def apply(
    data: Dataset, models: Sequence[str] = DEFAULT_MODELS, name: str | None = None, seed: int = 0
) -> tuple[Dataset, dict[str, Any]]:
    """The data as a recipe takes it, with a note that names the recipe, and its pipelines."""
    name = _name_for(data, name)
    recipe = RECIPES[name]
    classifiers = {
        model: choose("model", model, CLASSIFIERS)(random_state=seed) for model in models
    }
    note = f"Recipe {name}: {recipe.description}."
    if data.rate:
        seconds = np.array([len(clip) for clip in data.X]) / data.rate
        if not data.window and (
            np.median(seconds) > recipe.longest or (not recipe.uneven and np.ptp(seconds) > 0)
        ):
            data = data.windowed(recipe.window, recipe.window / 2)
        elif not data.window and not recipe.uneven:
            data = replace(data, window=seconds[0], hop=seconds[0])
        note += f" Samples are at {data.rate:g} Hz"
        note += f", in windows of {data.window:g} s every {data.hop:g} s." if data.window else "."
    channels = int(np.prod(data.X[0].shape[1:]))
    pipelines = {
        model: recipe.make(data.rate or 0, channels, classifier)
        for model, classifier in classifiers.items()
    }
    return replace(data, notes=[*data.notes, note]), pipelines
