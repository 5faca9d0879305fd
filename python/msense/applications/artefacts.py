"""Finding blinks and muscle bursts in windows of EEG, without labelled examples of them."""

from collections.abc import Sequence
from dataclasses import KW_ONLY
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from msense import _native as native
from msense import compress
from msense.arrays import Floats, as_clips, as_signal, width_of
from msense.classifiers import DNNClassifier
from msense.classifiers.whole_model import WholeModelClassifier
from msense.conversion import convert
from msense.frontends import FrontEnd
from msense.model import Model
from msense.settings import RandomState, choose, parameters, positive, seed_from, whole

ARTEFACT, CLEAN = "artefact", "clean"
KINDS = {"blink": native.BLINK, "muscle": native.MUSCLE}

_FLAT_SHARE = 0.02


@parameters
class ArtefactFeatures(FrontEnd):
    """33 features of a window of EEG at 100 Hz or more, for any number of channels in any unit."""

    rate: float

    def add_to(self, builder: Any) -> None:
        native.add_artefact_features(builder)


def simulate_artefact(clip: Any, rate: float, kind: str = "blink", seed: int = 0) -> Floats:
    """The clip with a "blink" or a "muscle" burst added, at a random time and place."""
    samples = as_signal(clip, "clip", rate=rate)
    out = np.empty(samples.shape, np.float32)
    native.simulate_artefact(
        choose("kind", kind, KINDS),
        samples.reshape(len(samples), width_of(samples)),
        positive("rate", rate),
        whole("seed", seed),
        out,
    )
    return out


def _varied(window: Floats, random: np.random.Generator) -> Floats:
    """As clean as it was, but perhaps backwards, upside down, or against another reference."""
    if width_of(window) > 2 and random.random() < 0.5:
        reference = window[:, random.integers(width_of(window), size=2)]
        window = window - reference.mean(axis=1, keepdims=True)
    direction, sign = random.choice([1, -1], 2).tolist()
    return np.asarray(sign * window[::direction])


@parameters
class ArtefactDetector(WholeModelClassifier):
    """Labels windows of EEG "artefact" or "clean", with a pruned network of three layers.

    `fit` takes real windows of about a second, and no labels. It learns to tell the quiet ones from
    copies with simulated blinks and muscle bursts, and from windows in which nothing changes.

    Args:
        quiet: the share of the windows, those of the least range, that count as clean.
        simulated: the number of artefacts to learn from.
        sparsity: the share of the weights to prune.
    """

    rate: float
    _: KW_ONLY
    quiet: float = 0.85
    simulated: int = 1500
    hidden: Sequence[int] = (64, 32)
    sparsity: float = 0.5
    random_state: RandomState = 0

    def _quiet_windows(self, X: Any) -> list[Floats]:
        if positive("quiet", self.quiet) > 1:
            raise ValueError(f"quiet must be a share of at most 1, not {self.quiet}")
        clips = as_clips(X, rate=positive("rate", self.rate))
        ArtefactFeatures(self.rate).transform(clips)  # which refuses bad ones by their number
        ranges = np.array([np.ptp(clip, axis=0).max() for clip in clips])
        if not ranges.any():
            raise ValueError("X holds no signal: every window is flat")
        limit = np.quantile(ranges[ranges > 0], self.quiet)
        return [clips[i] for i in np.flatnonzero((ranges > 0) & (ranges <= limit))]

    def examples(self, X: Any) -> tuple[Floats, NDArray[np.str_]]:
        """The features and labels that it learns from those windows, half of them clean."""
        windows, features = self._quiet_windows(X), ArtefactFeatures(self.rate)
        random = np.random.default_rng(seed_from(self.random_state))
        rows = []
        for number in range(max(whole("simulated", self.simulated), 1)):
            clean = _varied(windows[number % len(windows)], random)
            kind, seed = random.choice(list(KINDS)), int(random.integers(2**31))
            is_flat = random.random() < _FLAT_SHARE
            spoiled = 0 * clean if is_flat else simulate_artefact(clean, self.rate, kind, seed)
            rows += [features(spoiled), features(clean)]
        return np.array(rows), np.resize([ARTEFACT, CLEAN], len(rows))

    def fit(self, X: Any, y: Any = None) -> Self:
        rows, y = self.examples(X)
        seed = seed_from(self.random_state)
        network = DNNClassifier(self.hidden, epochs=40, anneal=True, patience=0, random_state=seed)
        self.network_ = network.fit(rows, y).model_
        if self.sparsity:
            self.network_ = compress.prune(
                self.network_, rows, y, sparsity=self.sparsity, random_state=seed
            )
        self.n_channels_ = width_of(as_clips(X)[0])
        self.model_ = self.for_channels(self.n_channels_)
        return self

    def for_channels(self, count: int) -> Model:
        """The fitted detector as a model for a headset with fewer channels."""
        if whole("count", count) > self.n_channels_:  # the extremes of more look like artefacts
            raise ValueError(f"a detector fitted on {self.n_channels_} channels takes no more")
        features = ArtefactFeatures(self.rate).fit(np.zeros((1, 1, count)))
        return convert([features, self.network_])
