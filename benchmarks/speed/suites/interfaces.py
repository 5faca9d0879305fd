"""The same models through estimators, streams, files, workers, OpenCL and the command line."""

import multiprocessing
import os
import sysconfig
import tempfile
import warnings
from collections import deque
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

import librosa
import numpy as np
import scipy.fft
import soundfile
from benchmarks.speed import peers, problems
from benchmarks.speed.harness import Case, close_to, plural, same_labels
from benchmarks.speed.machine import Work
from benchmarks.speed.own_model import by_batch, streaming
from benchmarks.speed.programs import python
from scipy import signal
from sklearn.ensemble import RandomForestClassifier
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline

import msense
from msense.offloading import opencl

warnings.simplefilter("ignore")  # peers are not trained to convergence

RATE = 16000

SCRIPT = Path(__file__).parents[1] / "predict_script.py"


def estimators() -> Iterator[Case]:
    """Each side has trained its own model of that shape, and takes NumPy's default float64."""
    X, y, test, _ = problems.classification(1000, 61, 7)
    for name, ours, theirs in [
        ("DNNClassifier", msense.DNNClassifier(epochs=5), MLPClassifier((128,) * 3, max_iter=5)),
        ("ForestClassifier", msense.ForestClassifier(), RandomForestClassifier()),
    ]:
        onnx = peers.onnx_runtime(peers.as_onnx(theirs.fit(X, y), zipmap=False))
        rivals = {
            "scikit-learn": theirs.predict,
            "ONNX Runtime": lambda rows, onnx=onnx: onnx(rows.astype(np.float32)),
        }
        targets = {1: 2, 1024: 2}
        model, rows = ours.fit(X, y).model_, test.astype(float)
        yield from by_batch(
            f"{name}.predict", model, rows, targets, {}, None, ours=ours.predict, rivals=rivals
        )
    few = X[:60, :9], y[:60]
    rivals = {"scikit-learn": partial(RandomForestClassifier(10).fit, *few)}
    yield Case(
        "ForestClassifier.fit, 10 trees on 60 x 9",
        2,
        partial(msense.ForestClassifier(10).fit, *few),
        rivals=rivals,
    )


def sound_to_label(pipeline, network: peers.Runner) -> Iterator[Case]:
    """The rival's MFCC are less work than PLP."""
    mel = librosa.filters.mel(sr=RATE, n_fft=512, n_mels=32)
    cosines = scipy.fft.dct(np.eye(32, dtype=np.float32))

    def rival(clips):
        spectra = librosa.stft(clips, n_fft=512, win_length=480, hop_length=160, center=False)
        frames = np.log(mel @ np.abs(spectra) ** 2 + 1e-10).transpose(0, 2, 1) @ cosines
        return network(np.float32([peers.summary(clip).ravel() for clip in frames]))

    model, rivals = msense.convert(pipeline), {"librosa, ONNX Runtime": rival}
    X = problems.noise(100, RATE)
    for name, ours in ("Pipeline", pipeline.predict), ("Model", model.predict):
        title = f"{name}.predict, PLP to DNN on 1 s"
        yield from by_batch(title, model, X, {1: 2, 100: 2}, {}, None, ours=ours, rivals=rivals)

    minute = problems.noise(60 * RATE)
    chunks = problems.chunks(minute, RATE // 50)

    def sliding():
        recent = deque(maxlen=50)
        for number, chunk in enumerate(chunks, 1):
            recent.append(chunk)
            if number >= 50 and number % 25 == 0:
                rival(np.concatenate(recent)[None])

    windowed = model.windowed(1, 0.5)
    name, rivals = (
        "stream of decisions, 60 s in chunks of 20 ms",
        {"librosa, ONNX Runtime": sliding},
    )
    yield Case(
        name,
        2,
        partial(streaming, windowed, chunks),
        rivals=rivals,
        work=Work.of(windowed, [minute]),
    )


def streams() -> Iterator[Case]:
    x, plp = problems.noise(5 * RATE), msense.PLP(RATE)
    chunks = problems.chunks(np.round(x * 32768).astype(np.int16), RATE // 50)
    kaldi = partial(peers.kaldi_mfcc(RATE, 30, 16), [chunk.tolist() for chunk in chunks])
    name, rivals = (
        "stream of PLP, 5 s of int16 in chunks of 20 ms",
        {"kaldi-native-fbank MFCC": kaldi},
    )
    yield Case(name, 2, partial(streaming, plp, chunks), rivals=rivals, work=Work.of(plp, [x]))

    sos = signal.butter(4, [0.5, 45], "bandpass", fs=256, output="sos").astype(np.float32)
    band_pass = msense.Butterworth(256, 0.5, 45)
    for channels, length in (3, 1), (64, 8):
        x = problems.noise(256 * length, channels)
        chunks = problems.chunks(x, length)

        def with_scipy(chunks=chunks):
            state, results = np.zeros((4, 2, chunks[0].shape[1]), np.float32), []
            for chunk in chunks:
                rows, state = signal.sosfilt(sos, chunk, axis=0, zi=state)
                results.append(rows)
            return results

        def agree(ours, theirs) -> None:
            close_to(2e-3)(np.concatenate(ours), np.concatenate(theirs))

        name = f"stream of a band-pass, 256 chunks of {length} x {channels}"
        ours = partial(streaming, band_pass, chunks)
        yield Case(name, 2, ours, {"SciPy": with_scipy}, agree, work=Work.of(band_pass, [x]))


def _serve(graph: bytes, width: int, pipe) -> None:
    network = peers.onnx_runtime(graph, 1)
    while rows := pipe.recv_bytes():
        pipe.send_bytes(network(np.frombuffer(rows, np.float32).reshape(-1, width)).tobytes())


def elsewhere(model: msense.Model, graph: bytes, X: np.ndarray) -> Iterator[Case]:
    """A worker beside ONNX Runtime in another process, and OpenCL beside it in this one."""
    near, far = multiprocessing.Pipe()
    server = multiprocessing.get_context("fork").Process(
        target=_serve, args=(graph, model.width, far), daemon=True
    )
    server.start()

    def behind_a_pipe(rows):
        near.send_bytes(rows.tobytes())
        return np.frombuffer(near.recv_bytes(), np.float32)

    places = [
        (
            "a worker's DNN",
            [Path(sysconfig.get_path("scripts")) / "msense-worker"],
            {1: 2, 1024: 2},
            {"ONNX Runtime, by pipe": behind_a_pipe},
        )
    ]
    os.environ.setdefault("POCL_MAX_PTHREAD_COUNT", "1")
    if opencl.remedy() is None:
        places.append(
            (
                "DNN on OpenCL",
                "opencl",
                {1024: None},
                {"ONNX Runtime": peers.onnx_runtime(graph, 1)},
            )
        )
    for name, target, targets, others in places:
        with model.on(target) as moved:
            for case in by_batch(name, model, X, targets, others, close_to(1e-4), ours=moved.run):
                yield replace(case, narrow=False, concurrent=True)
    near.send_bytes(b"")
    server.join()


def command_line(model: Path, graph: Path) -> Iterator[Case]:
    """With the start of Python, on both sides."""
    paths = [model.with_name(f"{number}.wav") for number in range(200)]
    for path, clip in zip(paths, problems.noise(200, 3 * RATE), strict=True):
        soundfile.write(path, clip, RATE)
    for count in 1, 200:
        ours = partial(python, "-m", "msense", "predict", model, *paths[:count])
        script = partial(python, SCRIPT, graph, *paths[:count])
        name = f"`msense predict`, {plural(count, 'file')} of 3 s"
        yield Case(name, 2, ours, rivals={"a script": script}, narrow=False)
    pcm = np.round(problems.noise(600 * RATE) * 32768).astype("<i2").tobytes()
    ours = partial(python, "-m", "msense", "predict", model, "-", "--window", 3, given=pcm)
    script = partial(python, SCRIPT, graph, "-", given=pcm)
    yield Case("`msense predict -`, 10 minutes", 2, ours, rivals={"a script": script}, narrow=False)


def cases() -> Iterator[Case]:
    X, y, test, _ = problems.classification(3000, 224, 5)
    mlp = MLPClassifier((128, 128, 128), max_iter=2, random_state=0).fit(X, y)
    graph = peers.as_onnx(mlp, zipmap=False)
    pipeline = make_pipeline(msense.PLP(RATE), msense.Summary(), msense.DNNClassifier(epochs=1))
    pipeline.fit(problems.noise(10, RATE), np.arange(10) % 5)

    yield from estimators()
    yield from sound_to_label(pipeline, peers.onnx_runtime(graph))
    yield from streams()
    yield from elsewhere(msense.convert(mlp), graph, test)
    with tempfile.TemporaryDirectory() as folder:
        ours, theirs = Path(folder) / "ours.msense", Path(folder) / "theirs.onnx"
        msense.convert(mlp).save(ours)
        theirs.write_bytes(graph)
        first = {"ONNX Runtime": lambda: peers.onnx_runtime(theirs)(test[:1])}
        name = "loading a DNN, and its first row"
        yield Case(name, 2, lambda: msense.load(ours).predict(test[:1]), first, same_labels)
        msense.convert(pipeline).save(ours)
        yield from command_line(ours, theirs)
