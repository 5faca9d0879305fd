"""Classify recordings, or raw PCM from a pipe, with a saved model."""

import argparse
import json
import sys
from collections.abc import Iterator
from typing import Any

import numpy as np

import msense
from msense.arrays import Floats
from msense.cli.options import add_file_arguments, add_window_arguments, reading, window_of
from msense.display.text import tab_separated
from msense.model import Model
from msense.stream import Decision

# For a pipe, where the model has no windows of its own.
DEFAULT_WINDOW, DEFAULT_HOP = 3, 1

_FORMATS = {"s16": "<i2", "f32": "<f4"}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("model", metavar="MODEL")
    add("files", metavar="FILE", nargs="+", help="a recording, or - for raw PCM on standard input")
    add("--target", default="cpu", help="from `msense doctor` (default: cpu)")
    add(
        "--format", choices=_FORMATS, default="s16", help="of raw PCM, little-endian (default: s16)"
    )
    add("--json", action="store_true", help="print a JSON object on each line")
    add_file_arguments(parser)
    add_window_arguments(parser)


def _piped_chunks(model: Model, options: argparse.Namespace) -> Iterator[Any]:
    """Whatever has arrived, without waiting for more."""
    dtype = np.dtype(_FORMATS[options.format])
    row_size = dtype.itemsize * model.width
    pending, first = b"", True
    while data := sys.stdin.buffer.read1(1 << 16):  # type: ignore[union-attr]
        if first and data.startswith((b"RIFF", b"fLaC", b"OggS")):
            raise ValueError("standard input must be raw PCM, without a header")
        pending, first = pending + data, False
        whole = len(pending) // row_size * row_size
        yield np.frombuffer(pending[:whole], dtype).reshape(-1, model.width)
        pending = pending[whole:]


def _resampled(chunks: Iterator[Any], model: Model, rate: float) -> Iterator[Floats]:
    stream = msense.Resample(rate, model.rate).stream()
    for chunk in chunks:
        yield stream.push(chunk if model.audio else chunk.astype(np.float32))
    yield stream.flush()


def _from_pipe(model: Model, options: argparse.Namespace) -> Iterator[Decision]:
    chunks = _piped_chunks(model, options)
    if options.source_rate and options.source_rate != model.rate:
        chunks = _resampled(chunks, model, options.source_rate)
    windowed = model if model.output().window else model.windowed(DEFAULT_WINDOW, DEFAULT_HOP)
    stream = windowed.stream()
    start, length = list[Any](), 0  # the input so far, while it is shorter than a window
    for chunk in chunks:
        yield from stream.push(chunk)
        length += len(chunk)
        start = [*start, chunk] if length < windowed.output().shortest else []
    yield from stream.flush()
    if length < windowed.output().shortest:
        samples = np.concatenate(start) if start else np.empty(0)
        yield from _from_signal(model, samples, "standard input")


def _from_signal(model: Model, samples: Any, name: str) -> Iterator[Decision]:
    output = model.output()
    if len(samples) < output.shortest:
        raise ValueError(f"{name} {model.explain_silence(len(samples), output)}")
    stream = model.stream(longest_clip=len(samples) / model.rate + 1)
    try:
        yield from stream.push(samples) + stream.flush()
    except ValueError as error:
        raise ValueError(f"{name}: {error}") from None


def _from_file(model: Model, path: str, options: argparse.Namespace) -> Iterator[Decision]:
    signal = msense.read_signal(path, model.rate, **reading(options))
    if signal.kind == "audio" and model.width == 1:
        signal = signal.mixed_down()
    return _from_signal(model, signal.samples, path)


def _line(path: str, decision: Decision | None, timed: bool, as_json: bool) -> str:
    fields: dict[str, Any] = {"file": path, "label": None}
    if decision:
        times = {"start": decision.start, "end": decision.end} if timed else {}
        fields = {
            "file": path,
            **times,
            "label": decision.label,
            "probability": decision.probability,
        }
        fields |= {
            key: round(fields[key], 4) for key in (*times, "probability") if fields[key] is not None
        }
    if as_json:
        return json.dumps(fields)
    cells = [value for value in fields.values() if value is not None]
    return tab_separated(cells if decision else [*cells, "(silence)"])


def run(options: argparse.Namespace) -> None:
    model = msense.load(options.model)
    if model.classes is None or not model.rate:
        raise ValueError(f"{options.model} does not give labels for samples")
    if window := window_of(options):
        model = model.windowed(*window)
    with model.on(options.target) as model:
        for path in options.files:
            piped = path == "-"
            timed = piped or bool(model.output().window) or not model.output().per_window
            decisions = _from_pipe(model, options) if piped else _from_file(model, path, options)
            decision = None
            for decision in decisions:
                print(_line(path, decision, timed, options.json), flush=piped)
            if decision is None:
                print(_line(path, None, timed, options.json))
