"""The pipelines that are compared and trained by default, for each kind of signal."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from sklearn.pipeline import make_pipeline

import msense
from msense.data import Dataset
from msense.frontends.sets import eeg_features, eeg_reference, robust_summary, without_padding
from msense.settings import choose
from msense.study.best import BEST, Setting
from msense.study.choice import Choice

CLASSIFIERS = {
    "dnn": msense.DNNClassifier,
    "gmm": msense.GMMClassifier,
    "svm": msense.SVMClassifier,
    "tree": msense.TreeClassifier,
    "forest": msense.ForestClassifier,
}
DEFAULT_MODELS = ("dnn", "gmm", "svm", "tree", "best")


def _scores_frames(classifier: Any) -> bool:
    return isinstance(classifier, msense.GMMClassifier)


def _plp(rate: float, channels: int, classifier: Any) -> Any:
    summary = [] if _scores_frames(classifier) else [msense.Summary()]
    return make_pipeline(msense.PLP(rate), *summary, classifier)


def _sounding_frames(rate: float) -> list[Any]:
    """Deltas come after frames are dropped, so that they never span the step into silence."""
    return [without_padding(rate), msense.PLP(rate, deltas=0)]


def _detailed(rate: float, channels: int, classifier: Any) -> Any:
    summary = [] if _scores_frames(classifier) else [msense.Summary()]
    return make_pipeline(*_sounding_frames(rate), msense.Deltas(), *summary, classifier)


def _robust(rate: float, channels: int, classifier: Any) -> Any:
    if _scores_frames(classifier):
        features = [msense.Loudest(30), msense.Deltas()]
    else:
        features = [robust_summary()]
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
    features = *eeg_reference(channels), eeg_features(rate, channels)
    return make_pipeline(*features, msense.SelectFeatures(), classifier)


@dataclass(frozen=True)
class Recipe:
    kind: str  # of signal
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
        "audio",
        "robust, or detailed (which gain and noise upset) if 5 points better in training",
        _audio,
        16000,
    ),
    "robust": Recipe(
        "audio",
        "PLP of the loud frames and how all vary, trained with added noise too",
        _robust,
        16000,
    ),
    "detailed": Recipe(
        "audio", "PLP of all frames, with their level and background", _detailed, 16000
    ),
    "plp": Recipe(
        "audio", "PLP at 8 kHz and its plain summary, as in Lane and Georgiev (2015)", _plp, 8000
    ),
    "motion": Recipe(
        "motion", "the rich motion features", _motion, window=4, longest=10, uneven=False
    ),
    "basic": Recipe(
        "motion",
        "7 statistics of each axis and their correlations",
        _basic,
        window=4,
        longest=10,
        uneven=False,
    ),
    "eeg": Recipe(
        "eeg",
        "log band powers, Hjorth parameters and correlations, chosen by t-test",
        _eeg,
        window=2,
        longest=10,
        uneven=False,
    ),
    "rows": Recipe(
        "rows", "the rows as they are", lambda rate, channels, classifier: make_pipeline(classifier)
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
    for model in models:
        choose("model", model, {**CLASSIFIERS, "best": None})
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
    rate, channels = data.rate or 0, int(np.prod(data.X[0].shape[1:]))
    pipelines = {}
    for model in models:
        if model == "best":
            usual = float(np.median([len(clip) for clip in data.X])) / (rate or 1)
            pipelines[model] = BEST[recipe.kind](Setting(rate, channels, usual, seed))
            note += f" The model best is a blend with features of its own, for {recipe.kind}."
        else:
            pipelines[model] = recipe.make(rate, channels, CLASSIFIERS[model](random_state=seed))
    return replace(data, notes=[*data.notes, note]), pipelines
