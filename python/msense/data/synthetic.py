"""Generated voices, for trying msense without data. They say nothing about real speech."""

import numpy as np

from msense.arrays import Floats, pack
from msense.data.dataset import Dataset

RATE = 8000

# Per manner: pitch against the speaker's own, how fast harmonics fade, and syllables a second.
_MANNERS = {
    "calm": (0.95, 1.5, 3.0),
    "excited": (1.35, 1.1, 5.5),
    "tense": (1.15, 0.8, 4.5),
    "weary": (0.85, 1.8, 2.2),
}


def _utterance(rng: np.random.Generator, pitch: float, tract: float, manner: str) -> Floats:
    """Harmonics of a wandering pitch through three moving formants, in syllables, with breath."""
    lift, fade, pace = np.array(_MANNERS[manner]) * rng.lognormal(0, 0.1, 3)
    time = np.arange(int(RATE * rng.uniform(1, 2))) / RATE

    def wander(hz: float) -> Floats:
        return np.sin(2 * np.pi * (hz * time + rng.random())).astype(np.float32)

    hz = pitch * lift * (1 + 0.08 * wander(0.7))
    numbers = np.arange(1, int(RATE / 2 / hz.max()), dtype=np.float32)[:, np.newaxis]
    formants = [tract * centre * (1 + 0.25 * wander(pace / 2)) for centre in (500, 1500, 2500)]
    gains = sum(1 / (1 + ((numbers * hz - centre) / 120) ** 2) for centre in formants)
    phase = (2 * np.pi * (np.cumsum(hz / RATE) % 1)).astype(np.float32)
    voice = ((0.1 + gains) * numbers**-fade * np.sin(numbers * phase)).sum(axis=0)
    voice *= np.maximum(wander(pace) + 0.6, 0)
    sound = rng.uniform(0.03, 0.1) * voice / voice.std() + rng.normal(0, 0.002, len(time))
    return np.asarray(sound, np.float32)


def synthetic_voices(speakers: int = 10, takes: int = 5, seed: int = 0) -> Dataset:
    rng = np.random.default_rng(seed)
    voices = [(rng.uniform(100, 220), rng.uniform(0.9, 1.1)) for _ in range(speakers)]
    plan = [(who, manner) for who in range(speakers) for manner in _MANNERS for _ in range(takes)]
    return Dataset(
        pack([_utterance(rng, *voices[who], manner) for who, manner in plan]),
        np.array([manner for _, manner in plan]),
        np.array([f"voice {who}" for who, _ in plan]),
        RATE,
        kind="audio",
        notes=["These voices are synthetic: the accuracies say nothing about real speech."],
    )
