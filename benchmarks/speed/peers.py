"""Other runtimes, each loaded beforehand and on one thread, as calls from rows to results."""

import io
import shutil
import struct
import subprocess
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import joblib
import numpy as np
from benchmarks.speed.machine import BUILD

Runner = Callable[[np.ndarray], Any]


def onnx_session(model: Path | bytes) -> Any:
    import onnxruntime

    settings = onnxruntime.SessionOptions()
    settings.intra_op_num_threads = settings.inter_op_num_threads = 1
    settings.log_severity_level = 3
    return onnxruntime.InferenceSession(model, settings)


def onnx_runtime(model: Path | bytes, output: int = 0) -> Runner:
    session = onnx_session(model)
    source, names = session.get_inputs()[0].name, [session.get_outputs()[output].name]
    return lambda rows: session.run(names, {source: rows})[0]


def as_onnx(estimator: Any, **options: Any) -> bytes:
    from skl2onnx import to_onnx

    row = np.zeros((1, estimator.n_features_in_), np.float32)
    return to_onnx(estimator, row, options=options or None).SerializeToString()


class LiteRT:
    """With XNNPACK. It takes and gives numbers as the file stores them, which spares it work."""

    def __init__(self, path: Path) -> None:
        from ai_edge_litert.interpreter import Interpreter

        self._interpreter = Interpreter(str(path), num_threads=1)
        self._interpreter.allocate_tensors()
        self._source = self._interpreter.get_input_details()[0]
        self._result = self._interpreter.get_output_details()[0]

    def __call__(self, stored: np.ndarray) -> np.ndarray:
        self._interpreter.set_tensor(self._source["index"], stored)
        self._interpreter.invoke()
        return self._interpreter.get_tensor(self._result["index"])

    def stored(self, row: np.ndarray) -> np.ndarray:
        scale, zero = self._source["quantization"]
        if scale:
            limits = np.iinfo(self._source["dtype"])
            row = np.clip(np.round(row / scale + zero), limits.min, limits.max)
        return row.astype(self._source["dtype"]).reshape(self._source["shape"])

    def real(self, stored: np.ndarray, *, given: bool = False) -> np.ndarray:
        scale, zero = (self._source if given else self._result)["quantization"]
        return (stored.astype(np.float32) - zero) * (scale or 1)


def compiled_trees(forest: Any) -> Runner:
    import tl2cgen
    import treelite

    model = treelite.sklearn.import_model(forest)
    library = BUILD / f"forest-{joblib.hash((model.serialize_bytes(), tl2cgen.__version__))}.so"
    if not library.exists():
        BUILD.mkdir(parents=True, exist_ok=True)
        draft = library.with_suffix(".draft.so")
        tl2cgen.export_lib(model, "gcc", draft, params={"parallel_comp": 8})
        draft.replace(library)
    predictor = tl2cgen.Predictor(library, nthread=1)
    return lambda rows: predictor.predict(tl2cgen.DMatrix(rows.astype(np.float64)))


def has_kaldi() -> bool:
    return shutil.which("compute-plp-feats") is not None


def kaldi_archive(clips: Sequence[np.ndarray], rate: int) -> bytes:
    import soundfile

    entries = []
    for number, clip in enumerate(clips):
        soundfile.write(wav := io.BytesIO(), clip, rate, "PCM_16", format="WAV")
        entries += [b"%d " % number, wav.getvalue()]
    return b"".join(entries)


def kaldi_plp(archive: bytes, rate: int) -> list[np.ndarray]:
    """The frames of each clip, by the settings that `msense.PLP` has."""
    settings = "--dither=0 --energy-floor=1 --frame-length=30 --num-ceps=16 --lpc-order=15"
    for command in (
        f"compute-plp-feats {settings} --sample-frequency={rate}",
        "add-deltas --delta-order=1",
    ):
        words = [*command.split(), "ark:-", "ark:-"]
        archive = subprocess.run(words, input=archive, capture_output=True, check=True).stdout
    frames, position = [], 0
    while position < len(archive):  # a key, "\0BFM ", and two sizes that each follow a 4
        position = archive.index(b"\0BFM ", position) + 5
        rows, columns = struct.unpack_from("<xixi", archive, position)
        matrix = np.frombuffer(archive, "<f4", rows * columns, position + 10)
        frames.append(matrix.reshape(rows, columns))
        position += 10 + matrix.nbytes
    return frames


def kaldi_mfcc(rate: int, frame_ms: float, coefficients: int) -> Callable[[Any], list[Any]]:
    """kaldi-native-fbank, on chunks that are lists on the scale of int16."""
    import kaldi_native_fbank as knf

    options = knf.MfccOptions()
    options.frame_opts.samp_freq = rate
    options.frame_opts.frame_length_ms = frame_ms
    options.frame_opts.dither = 0
    options.num_ceps = coefficients

    def compute(chunks: Sequence[list[float]]) -> list[Any]:
        mfcc, frames = knf.OnlineMfcc(options), []
        for chunk in chunks:
            mfcc.accept_waveform(rate, chunk)
            frames += [mfcc.get_frame(i) for i in range(len(frames), mfcc.num_frames_ready)]
        return frames

    return compute


def summary(frames: np.ndarray) -> np.ndarray:
    """`msense.Summary` in NumPy. One sort serves five statistics, which beats np.percentile."""
    ordered = np.sort(frames.T, axis=1)
    positions = (len(frames) - 1) * np.array([0.5, 0, 1, 0.25, 0.75])
    below = ordered[:, positions.astype(int)]
    above = ordered[:, np.ceil(positions).astype(int)]
    quantiles = (below + (above - below) * (positions % 1)).T
    return np.vstack([frames.mean(axis=0), quantiles[0], frames.std(axis=0), quantiles[1:]])
