"""The audio applications on public data, always with people and sounds that they never heard.

python -m benchmarks.applications DATA_FOLDER
"""

import sys
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

import msense
from msense.applications import conversation, enrol, keyword_spotter, listener, spotting_errors
from msense.applications.recordings import by_label

RATE = 8000
EMODB_WOMEN = ("s08", "s09", "s13", "s14", "s16")
ENROLMENT_SECONDS = 18


def subset(data, chosen):
    return msense.Dataset(data.X[chosen], data.y[chosen], data.groups[chosen], data.rate)


def parted(data, by, every):
    """For training, and then for testing: the examples of every so-manieth value of `by`."""
    held_out = np.isin(by, np.unique(by)[every - 1 :: every])
    return subset(data, ~held_out), subset(data, held_out)


def played(clips):
    return np.concatenate([clips[i] for i in np.random.default_rng(0).permutation(len(clips))])


def labels(model, output, samples):
    return np.array([decision.label for decision in model.stream(output).push(samples)])


def percent_right(model, output, recordings):
    """Of the windows that gave a decision, for pairs of a label and clips."""
    right = [labels(model, output, played(clips)) == label for label, clips in recordings]
    return 100 * np.concatenate(right).mean()


@dataclass
class Listening:
    model: msense.Model
    speakers: dict  # these and the rest were held out
    sounds: dict
    emotions: dict
    emodb: msense.Dataset
    digits: dict  # by speaker

    @classmethod
    def train(cls, folder: Path):
        voices, esc, emodb, fsdd = (
            msense.load_dataset(folder / path, rate=RATE)
            for path in (
                "speech_commands/speakers.csv",
                "esc10/index.csv",
                "emodb/index.csv",
                "fsdd/speakers.csv",
            )
        )
        parts = (
            parted(voices, voices.y, 2),
            parted(esc, esc.groups, 5),
            parted(emodb, emodb.groups, 3),
        )
        model = listener(speakers=parts[0][0], sounds=parts[1][0], emotions=parts[2][0])
        held_out = [by_label(test.X, test.y) for _, test in parts]
        return cls(model, *held_out, emodb, by_label(fsdd.X, fsdd.y))

    def classification(self) -> dict[str, float]:
        def saying(label, classes):
            return [(label, clips) for clips in classes.values()]

        neutral = subset(self.emodb, self.emodb.y == "neutral")
        actors = by_label(neutral.X, neutral.groups).items()
        genders = [("female" if name in EMODB_WOMEN else "male", clips) for name, clips in actors]
        undecided = [("undecided", clips) for _, clips in actors]
        return {
            "speech, from another corpus": percent_right(
                self.model, "speech", saying(True, self.digits)
            ),
            "other sounds": percent_right(self.model, "speech", saying(False, self.sounds)),
            "ambient": percent_right(self.model, "ambient", self.sounds.items()),
            "emotion": percent_right(self.model, "emotion", self.emotions.items()),
            "gender": percent_right(self.model, "gender", genders),
            "gender undecided": percent_right(self.model, "gender", undecided),
        }

    def identification(self, people) -> dict[str, float]:
        """Every other person is enrolled from the start of their speech, and tested on the rest."""
        model, enrolled, strangers = self.model, [], []
        for number, (name, clips) in enumerate(people.items()):
            start, rest = np.split(played(clips), [ENROLMENT_SECONDS * RATE])
            if number % 2:
                strangers.append(("unknown", clips))
            else:
                model = enrol(model, name, [start])
                enrolled.append((name, [rest]))
        return {
            "enrolled": percent_right(model, "speaker", enrolled),
            "strangers": percent_right(model, "speaker", strangers),
        }

    def counts(self, people, talks=10) -> pd.DataFrame:
        rng, voices, rows = np.random.default_rng(1), list(people.values()), []
        for count in np.repeat(range(2, min(8, len(voices)) + 1), talks):
            cast = [voices[i] for i in rng.choice(len(voices), count, replace=False)]
            found = self.model.stream("count").push(conversation(cast, RATE, rng))[-1, 0]
            rows.append((count, found, abs(found - count)))
        return pd.DataFrame(rows, columns=["speakers", "counted", "error"])


def spotting(folder: Path, phrases, copies=4, passes=3, **options) -> tuple[pd.DataFrame, str]:
    """Trains on two thirds of the people and sounds. The rest are played in a random order, with
    pauses and faint noise, `passes` times."""
    words, esc, emodb = (
        msense.load_dataset(folder / path, rate=16000)
        for path in ("speech_commands/keywords.csv", "esc10/index.csv", "emodb/index.csv")
    )
    train, test = zip(*(parted(data, data.groups, 3) for data in (words, esc, emodb)), strict=True)
    # Every third of the other sounds is plenty to learn from.
    train = [train[0], *(subset(data, slice(None, None, 3)) for data in train[1:])]
    examples = msense.Dataset(
        [clip for data in train for clip in data.X],
        np.concatenate([d.y for d in train]),
        rate=16000,
    )
    model = keyword_spotter(examples, phrases, copies=copies, **options)

    rng = np.random.default_rng(0)
    heard = [pair for data in test for pair in zip(data.X, data.y, strict=True)]
    order = [heard[i] for _ in range(passes) for i in rng.permutation(len(heard))]
    lengths = [len(clip) + rng.integers(16000) for clip, _ in order]
    starts = np.cumsum([0, *lengths]) / 16000
    said = [
        (start, start + len(clip) / 16000, label)
        for start, (clip, label) in zip(starts, order, strict=False)
        if label in phrases
    ]
    chunks = (
        np.pad(clip, (0, length - len(clip))) + 3e-4 * rng.standard_normal(length, np.float32)
        for (clip, _), length in zip(order, lengths, strict=True)
    )
    summary = f"{len(said)} keywords in {starts[-1] / 3600:.2f} hours, {model.nbytes:,} bytes"
    return spotting_errors(model, chunks, said), summary


def main(folder: str) -> None:
    study = Listening.train(Path(folder))
    print(f"{study.model.nbytes:,} bytes", pd.Series(study.classification()).round(1), sep="\n")
    actors = by_label(study.emodb.X, study.emodb.groups)
    for name, people in (
        ("Speech Commands", study.speakers),
        ("FSDD", study.digits),
        ("emodb", actors),
    ):
        counts = study.counts(people)
        print(f"\n{name}", pd.Series(study.identification(people)).round(1).to_dict())
        print(
            counts.groupby("speakers").mean().T, f"mean error {counts.error.mean():.2f}", sep="\n"
        )
    brief = {
        name: clips[: 15 if i % 2 else None]
        for i, (name, clips) in enumerate(study.speakers.items())
    }
    print(f"\nIf half speak for only 15 s: mean error {study.counts(brief).error.mean():.2f}")
    table, summary = spotting(Path(folder), ["yes", "stop", "left"])
    print(f"\n{summary}", table.round(3).to_string(index=False), sep="\n")


if __name__ == "__main__":
    main(*sys.argv[1:]) if len(sys.argv) == 2 else sys.exit(__doc__)
