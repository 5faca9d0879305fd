"""Trains the five audio applications, and says what they hear in a recording.

python listen.py SPEAKERS SOUNDS EMOTIONS RECORDING
"""

import sys

import msense
from msense.applications import listener

if len(sys.argv) != 5:
    sys.exit(__doc__)
speakers, sounds, emotions = (msense.load_dataset(path, rate=8000) for path in sys.argv[1:4])
model = listener(speakers=speakers, sounds=sounds, emotions=emotions)

heard = model.stream(model.outputs).push(msense.read_signal(sys.argv[4], rate=8000).samples)
for name in ("ambient", "emotion", "speaker", "gender"):
    for decision in heard[name]:
        print(f"{decision.start:g} s: {name} {decision.label}")
if len(heard["count"]):
    print(f"speakers: {heard['count'][-1, 0]:g}")
