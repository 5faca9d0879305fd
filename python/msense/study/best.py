"""The most accurate recipe for each kind of signal: a blend of pipelines that err differently."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from sklearn.pipeline import make_pipeline

import msense
from msense import presets
from msense.frontends.sets import eeg_features, eeg_reference, robust_summary, without_padding
from msense.study.blend import Blend

_LONGEST_WORD_SECONDS = 1.5
_LEAST_NETWORK_SAMPLES = 16


@dataclass(frozen=True)
class Setting:
    rate: float
    channels: int
    seconds: float  # of a usual example
    seed: int

    def svm(self, **settings: Any) -> Any:
        return msense.SVMClassifier(probability=True, random_state=self.seed, **settings)

    def dnn(self, epochs: int) -> Any:
        return msense.DNNClassifier((256,), epochs=epochs, anneal=True, random_state=self.seed)

    def forest(self, trees: int = 100) -> Any:
        return msense.ForestClassifier(trees, random_state=self.seed)

    def network(self, layers: Any, **settings: Any) -> Any:
        return msense.NetworkClassifier(layers, random_state=self.seed, **settings)

    def varied(self, *steps: Any, **changes: Any) -> Any:
        return msense.Augmented(make_pipeline(*steps), random_state=self.seed, **changes)


def word_network(given: Setting) -> Any:
    """The one member for audio that hears the order of sounds, which tells words apart."""
    bands = msense.LogMel(given.rate, frame_ms=30, hop_ms=20, bands=32)
    network = given.network(presets.crnn(), augment={"shift": 0.1, "stretch": 0.2}, epochs=10)
    return given.varied(bands, network, copies=4, snr_db=(10, 40), gain_db=10, stretch=0.15)


def _audio(given: Setting) -> Blend:
    rate, start = given.rate, without_padding(given.rate)
    cepstra = [msense.PLP(rate, deltas=0), robust_summary()]
    bands = [
        msense.LogMel(rate, floor_db=-80),
        msense.Statistics(["mean", "std", "max", "q25", "q75", "mean_step"], lags=[4]),
    ]
    contours = [
        [track, msense.Deltas(), msense.Summary()]
        for track in (msense.Pitch(rate, hop_ms=20), msense.SpectralShape(rate))
    ]
    everything = msense.Join([cepstra, bands, *contours])
    fine = msense.PLP(rate, coefficients=24, bands=36)
    mixtures = msense.GMMClassifier(64, evidence=10, random_state=given.seed)
    members = {
        "cepstra": make_pipeline(start, *cepstra, given.svm()),
        "bands": make_pipeline(start, *bands, given.svm()),
        "frames": make_pipeline(start, fine, mixtures),
        "dnn": given.varied(
            start, everything, given.dnn(20), copies=2, snr_db=(15, 45), gain_db=6, stretch=0.08
        ),
        "forest": make_pipeline(start, everything, given.forest()),
    }
    short = 0.2 <= given.seconds <= _LONGEST_WORD_SECONDS
    return Blend(members, reserves={"crnn": word_network(given)} if short else None)


def _motion(given: Setting) -> Blend:
    """Nobody wears a sensor quite as another does, so all members also learn from turned ones."""
    features = msense.Motion(given.rate)
    changes = {"skew": 25 * (given.channels % 3 == 0), "gain_db": 2, "stretch": 0.15}
    members = {
        "forest": given.varied(features, given.forest(60), copies=2, **changes),
        "dnn": given.varied(features, given.dnn(6), copies=6, **changes),
    }
    if given.rate * given.seconds >= _LEAST_NETWORK_SAMPLES:
        anew = changes | {"gain_db": 1, "shift": 0.1}  # at each step, so no copies are kept
        members["cnn"] = given.network(presets.motion_cnn(), epochs=28, augment=anew)
    return Blend(members)


def _eeg(given: Setting) -> Blend:
    reference = eeg_reference(given.channels)
    ongoing = [*reference, eeg_features(given.rate, given.channels)]
    # Slow waves at fixed times, such as the response to a stimulus at the start of each trial.
    slow = msense.Resample(given.rate, 16), msense.Stack(max(round(16 * given.seconds), 1))
    evoked = [*reference, *slow]
    members = {}
    for name, features in {"ongoing": ongoing, "evoked": evoked}.items():
        chosen = msense.SelectFeatures(), msense.DNNClassifier(random_state=given.seed)
        members[f"{name} svm"] = make_pipeline(*features, given.svm(kernel="linear", C=0.01))
        members[f"{name} dnn"] = make_pipeline(*features, *chosen)
    return Blend(members)


def _rows(given: Setting) -> Blend:
    return Blend({"svm": given.svm(), "dnn": given.dnn(40), "forest": given.forest()})


BEST: dict[str, Callable[[Setting], Blend]] = {
    "audio": _audio,
    "motion": _motion,
    "eeg": _eeg,
    "rows": _rows,
}
