"""Five audio applications that share one front end, behind gates for silence and speech."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
from sklearn.base import clone

import msense
from msense import _native as native
from msense.applications.counting import add_counter, conversation
from msense.applications.identity import identifier
from msense.applications.recordings import by_label, sound_clips
from msense.arrays import Floats
from msense.building.wiring import INPUT, Wiring
from msense.data import Dataset
from msense.frontends.sets import robust_summary
from msense.model import Model
from msense.settings import one_of, positive, samples_in

APPLICATIONS = ("emotion", "speaker", "gender", "count", "ambient")
_LEAST_FRAMES = 25  # a click is not a sound to classify
_MALE_BELOW_HZ, _FEMALE_ABOVE_HZ = 160, 190  # as in Crowd++ (Xu et al., 2013)


class _Listener:
    def __init__(self, rate: float, window: float, quiet_db: float, seed: int) -> None:
        self.wiring = wiring = Wiring(1, rate)
        self._rate = rate
        self._window = window
        self._seed = seed
        self._half_window = samples_in("window", window, rate) // 2
        gate = msense.SilenceGate(rate, threshold_db=quiet_db)
        self._samples = wiring.through(INPUT, msense.Windows(rate, window), gate)
        frames = wiring.through(
            self._samples, msense.PLP(rate, coefficients=24, bands=36, deltas=0)
        )
        ones = wiring.add(
            wiring.add(frames, native.add_select, [-1]), native.add_scale, [[-1]], [[1]]
        )
        self._frames = wiring.gate(frames, wiring.add(ones, native.add_total), _LEAST_FRAMES)
        self._summary = wiring.through(self._frames, robust_summary())
        self._speech = INPUT  # the probabilities of other sound and of speech, once they are learnt

    def summaries(self, name: str, classes: Mapping[Any, list[Floats]]) -> dict[Any, Floats]:
        """Of each class's clips played end to end, and of a noisy copy half a window on."""
        noisy = msense.Augmented(msense.PLP(self._rate), snr_db=(10, 40), random_state=self._seed)
        found = {}
        for label, clips in classes.items():
            takes = [np.concatenate(clips), np.concatenate(noisy.vary(clips))[self._half_window :]]
            found[label] = self._heard(self._summary, takes, name, label)
        return found

    def add_speech_gate(self, speech: Iterable[Floats], other: Iterable[Floats]) -> None:
        rows = {False: np.concatenate(list(other)), True: np.concatenate(list(speech))}
        detector = msense.DNNClassifier((32,), epochs=30, random_state=self._seed)
        self._speech = self.wiring.through(self._summary, _fit(detector, rows))

    def add_classifier(self, name: str, model: Model, on_speech: bool) -> None:
        rows = self._when(self._summary, speech=on_speech)
        self.wiring.deliver(name, self.wiring.through(rows, model), model.classes)

    def loud_speech(self) -> int:
        return self.wiring.through(self._when(self._frames, speech=True), msense.Loudest(30))

    def add_identifier(self, loud: int, speakers: Mapping[Any, list[Floats]]) -> None:
        frames = self.wiring.through(loud, msense.Deltas())
        own = {
            name: self._heard(frames, [np.concatenate(clips)], "speakers", name)
            for name, clips in speakers.items()
        }
        model = identifier(own, self._seed)
        self.wiring.deliver("speaker", self.wiring.through(frames, model), model.classes)

    def add_count(self, loud: int, speakers: Mapping[Any, list[Floats]]) -> None:
        means = self.wiring.through(loud, msense.Statistics(["mean"]))
        timbre = np.arange(1, self.wiring.width(means))  # without the level
        voices = self.wiring.add(means, native.add_select, timbre)
        rng = np.random.default_rng(self._seed)
        own = [
            self._heard(voices, [conversation([clips], self._rate, rng)], "speakers", name)
            for name, clips in speakers.items()
        ]
        self.wiring.deliver("count", add_counter(self.wiring, voices, own, self._window))

    def add_gender(self) -> None:
        wiring, tracker = self.wiring, msense.Pitch(self._rate, hop_ms=20)
        pitch = wiring.through(self._when(self._samples, speech=True), tracker)
        periodicity = wiring.add(pitch, native.add_scale, [[0]], [[-1]])
        voiced = wiring.gate(pitch, periodicity, -tracker.threshold, column=1)
        median = wiring.through(voiced, msense.Statistics(["median"]))
        # A score is how far the pitch lies inside that range, in Hz.
        weights, bias = [[0, -1, 1], [0, 0, 0]], [[0, _MALE_BELOW_HZ, -_FEMALE_ABOVE_HZ]]
        scores = wiring.add(median, native.add_dense, weights, bias, native.IDENTITY)
        wiring.deliver("gender", scores, ["undecided", "male", "female"])

    def finish(self) -> Model:
        self.wiring.deliver("speech", self._speech, [False, True])
        return self.wiring.finish()

    def _when(self, value: int, *, speech: bool) -> int:
        """The value in the windows that hold speech, or else in those that hold other sound."""
        return self.wiring.gate(value, self._speech, 0.5, column=int(speech))

    def _heard(self, value: int, takes: list[Floats], name: str, label: Any) -> Floats:
        rows, _ = self.wiring.rows(value, takes)
        if len(rows) == 0:
            raise ValueError(f"{name}: the clips of {label!r} do not fill one window with sound")
        return rows


def _fit(classifier: Any, rows: Mapping[Any, Floats]) -> Model:
    y = np.repeat(list(rows), [len(own) for own in rows.values()])
    return msense.convert(clone(classifier).fit(np.concatenate(list(rows.values())), y))


def listener(
    *,
    speakers: Dataset,
    sounds: Dataset,
    emotions: Dataset | None = None,
    applications: Iterable[str] | None = None,
    rate: float = 8000,
    window: float = 3,
    quiet_db: float = -60,
    classifier: Any = None,
    seed: int = 0,
) -> Model:
    """Trains a model that listens to a stream, with an output for each application.

    A silent window gives nothing. Any other gives "speech", and then either "ambient" or the rest.

    Args:
        speakers: speech labelled by who speaks. These people are enrolled, and teach the model how
            voices differ, so take ten or more, recorded as the model will hear them.
        sounds: anything but speech, labelled by what it is.
        emotions: speech labelled by emotion; or None, to go without.
        applications: some of "emotion", "speaker", "gender", "count" and "ambient"; None for all.
        window: seconds for each decision.
        quiet_db: what is below this, relative to full scale, is silence.
        classifier: of rows, for emotions and sounds; None for a `DNNClassifier`.
    """
    possible = [name for name in APPLICATIONS if name != "emotion" or emotions is not None]
    wanted = possible if applications is None else list(applications)
    for name in wanted:
        one_of("applications", name, possible)
    if classifier is None:
        classifier = msense.DNNClassifier(random_state=seed)
    given = {"speakers": speakers, "sounds": sounds, "emotions": emotions}
    clips = {
        name: by_label(*sound_clips(name, data, positive("rate", rate)))
        for name, data in given.items()
        if data is not None or name != "emotions"
    }

    made = _Listener(rate, window, quiet_db, seed)
    rows = {name: made.summaries(name, classes) for name, classes in clips.items()}
    speech = [*rows["speakers"].values(), *rows.get("emotions", {}).values()]
    made.add_speech_gate(speech, rows["sounds"].values())
    if "emotion" in wanted:
        made.add_classifier("emotion", _fit(classifier, rows["emotions"]), on_speech=True)
    loud = made.loud_speech() if {"speaker", "count"} & set(wanted) else INPUT
    if "speaker" in wanted:
        made.add_identifier(loud, clips["speakers"])
    if "count" in wanted:
        made.add_count(loud, clips["speakers"])
    if "gender" in wanted:
        made.add_gender()
    if "ambient" in wanted:
        made.add_classifier("ambient", _fit(classifier, rows["sounds"]), on_speech=False)
    return made.finish()
