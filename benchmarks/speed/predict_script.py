"""A rival for `msense predict`: a quick script for 16 kHz sound that imports only what it needs.

    python predict_script.py NETWORK.onnx (FILE ... | -)

It computes MFCC, which are less work than PLP, and their statistics. A pipe is cut every 3 s.
"""

import sys

import numpy as np
import onnxruntime
import soundfile

TAPER = np.hamming(480).astype(np.float32)
BANDS = np.float32([np.interp(range(257), [i, i + 4, i + 8], [0, 1, 0]) for i in range(0, 256, 8)])
COSINES = np.cos(np.outer(np.arange(32) + 0.5, np.arange(32)) * np.pi / 32).astype(np.float32)


def features(samples: np.ndarray) -> np.ndarray:
    frames = np.lib.stride_tricks.sliding_window_view(samples, 480)[::160] * TAPER
    mfcc = np.log(np.abs(np.fft.rfft(frames, 512)) ** 2 @ BANDS.T + 1e-10) @ COSINES
    quantiles = np.sort(mfcc, axis=0)[np.arange(5) * (len(mfcc) - 1) // 4]
    return np.vstack([mfcc.mean(axis=0), mfcc.std(axis=0), quantiles]).reshape(1, -1)


def main(network: str, *paths: str) -> None:
    session = onnxruntime.InferenceSession(network)
    clips = (soundfile.read(path, dtype="float32")[0] for path in paths)
    if paths == ("-",):
        pieces = iter(lambda: sys.stdin.buffer.read(96000), b"")
        clips = (np.frombuffer(piece, "<i2") / np.float32(32768) for piece in pieces)
    for clip in clips:
        print(*session.run(None, {"X": features(clip)})[0])


if __name__ == "__main__":
    main(*sys.argv[1:])
