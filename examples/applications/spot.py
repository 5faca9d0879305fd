"""Trains a keyword spotter, and lists where a recording has its keyword.

python spot.py WORDS KEYWORD RECORDING
"""

import sys

import msense
from msense.applications import keyword_spotter

if len(sys.argv) != 4:
    sys.exit(__doc__)
words, keyword, recording = sys.argv[1:]
model = keyword_spotter(msense.load_dataset(words, rate=16000), [keyword])
for decision in model.stream().push(msense.read_signal(recording, rate=16000).samples):
    print(f"{decision.label} by {decision.end:.1f} s, with confidence {decision.scores.max():.2f}")
