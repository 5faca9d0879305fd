"""Any model file, beside the runtime that its format belongs to."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import joblib
import numpy as np
from benchmarks.speed import peers, problems
from benchmarks.speed.harness import Case, close_to, plural, same_labels
from benchmarks.speed.machine import Work

import msense

BATCH = 256
CHUNK_SECONDS = 0.02


def by_batch(
    name: str,
    model: msense.Model,
    X: np.ndarray,
    targets: dict[int, float | None],
    others: dict[str, peers.Runner],
    check: Any,
    *,
    ours: peers.Runner | None = None,
    rivals: dict[str, peers.Runner] | None = None,
) -> Iterator[Case]:
    """A case for each number of rows or clips in `targets`."""
    for count, target in targets.items():
        rows = X[:count]
        checked, unchecked = (
            {peer: partial(call, rows) for peer, call in calls.items()}
            for calls in (others, rivals or {})
        )
        title = f"{name}, {plural(len(rows), 'row' if model.takes_rows else 'clip')}"
        call = partial(ours or model.run, rows)
        yield Case(title, target, call, checked, check, unchecked, Work.of(model, rows))


def beside_litert(
    name: str, path: Path, X: np.ndarray | None, target: float | None, tolerance: float
) -> Case:
    """One row, since a .tflite file fixes its batch size."""
    model, litert = msense.convert(path), peers.LiteRT(path)
    stored = litert.stored(30 * problems.noise(1, model.width) if X is None else X[:1])
    row = litert.real(stored, given=True)

    def agree(ours: np.ndarray, theirs: np.ndarray) -> None:
        close_to(tolerance)(ours, litert.real(theirs))

    ours, theirs = partial(model.run, row), {"LiteRT": partial(litert, stored)}
    return Case(f"{name}, 1 row", target, ours, theirs, agree, work=Work.of(model, row))


def streaming(model: Any, chunks: list[np.ndarray]) -> list[Any]:
    stream = model.stream()
    return [*map(stream.push, chunks), stream.flush()]


def _noise_for(model: msense.Model) -> np.ndarray:
    if model.takes_rows:
        return 10 * problems.noise(BATCH, *model.dimensions)
    length = max(round(5 * model.rate) or 100, model.output().shortest)
    return problems.noise(BATCH // 8, length, model.width)


def cases(path: Path, input_path: Path | None) -> Iterator[Case]:
    X = None if input_path is None else np.load(input_path).astype(np.float32)
    if path.suffix == ".tflite":
        yield beside_litert(path.name, path, X, None, 0.05)
        return
    source = joblib.load(path) if path.suffix == ".joblib" else path
    model = msense.convert(source)
    X = _noise_for(model) if X is None else X
    others, check, ours, counts = {}, close_to(0.03), model.run, (1, len(X))
    if path.suffix == ".onnx":
        others["ONNX Runtime"] = peers.onnx_runtime(path)
        if peers.onnx_session(path).get_inputs()[0].shape[0] == 1:
            counts = (1,)
    elif path.suffix == ".joblib":
        others["scikit-learn"], check, ours = source.predict, same_labels, model.predict
    yield from by_batch(path.name, model, X, dict.fromkeys(counts), others, check, ours=ours)
    if model.rate:
        chunks = problems.chunks(X[0], max(1, round(CHUNK_SECONDS * model.rate)))
        name = f"{path.name}, 1 clip in {plural(len(chunks), 'chunk')}"
        yield Case(name, None, partial(streaming, model, chunks), work=Work.of(model, X[:1]))
