"""Trains on nine activities of four people, then lets a fifth wear wearable.c on an emulated M4.

python examples/open_world/run.py daily_sports.npz
"""

import sys
import tempfile
from collections import Counter
from pathlib import Path

import numpy as np

import msense
from msense.targets import run_program

TARGET = "cortex-m4:ram=128K"
SMALL = {"dimensions": 128, "memory": 72 * 1024, "queue": 48, "max_classes": 24}
NEW = {12: "running", 14: "cross trainer", 17: "rowing"}


def as_c(name: str, data: bytes) -> str:
    return (
        f"const _Alignas(128) uint8_t {name}_bytes[] = {{{','.join(map(str, data))}}};\n"
        f"const size_t {name}_size = {len(data)};\n"
    )


def train(clips, labels, people) -> tuple[msense.Motion, msense.OpenWorldClassifier]:
    motion = msense.Motion(25).fit(clips)
    classifier = msense.OpenWorldClassifier(**SMALL)
    return motion, classifier.fit(motion.transform(clips), labels, people)


def wear(motion, classifier, clips):
    """The device's verdict on each clip, its last state, and the memory that it took."""
    model = msense.convert([motion, classifier.embedding_]).windowed(5)
    with tempfile.TemporaryDirectory() as scratch:
        flash = Path(scratch) / "flash.c"
        flash.write_text(
            "#include <msense.h>\n"
            + as_c("model", model.to_bytes())
            + as_c("state", classifier.learner_.to_bytes())
        )
        sources = Path(__file__).with_name("wearable.c"), flash
        run = run_program(TARGET, sources, clips.astype("<f4").tobytes())
    lines, state = run.output.split(b"\n\n", 1)
    return np.array(lines.decode().splitlines()), state, run


def prepare(path):
    """The trained parts, and the wearer's day: 20 clips of each new activity, with 10 of a known
    one in between, and then 10 more of each."""
    data = np.load(path)
    X, y, people = data["X"], data["y"], data["groups"]
    names = np.array([NEW.get(number, f"activity {number}") for number in y])
    taught = (people <= 4) & (y <= 9)
    own = {number: np.flatnonzero((people == 5) & (y == number)) for number in np.unique(y)}
    firsts = [[*own[new][:20], *own[known][:10]] for new, known in zip(NEW, (1, 5, 9), strict=True)]
    day = np.concatenate([*firsts, own[3][:10], *(own[new][20:] for new in NEW)])
    return *train(X[taught], names[taught], people[taught]), X[day], names[day]


def main(path: str) -> None:
    motion, classifier, clips, truth = prepare(path)
    verdicts, state, run = wear(motion, classifier, clips)
    for start in range(0, len(clips), 10):
        counts = Counter(verdicts[start : start + 10].tolist())
        print(f"{truth[start]:>14}: {', '.join(f'{n} x {name}' for name, n in counts.items())}")
    print(
        f"{run.sizes.ram:,} bytes of RAM, {run.stack:,} of them used as stack; "
        f"{run.sizes.flash:,} of flash; a state of {len(state):,}"
    )


if __name__ == "__main__":
    main(*sys.argv[1:]) if len(sys.argv) == 2 else sys.exit(__doc__)
