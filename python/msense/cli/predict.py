"""Classify recordings with a saved model."""

import argparse
import json
from typing import Any

import msense
from msense.model import ClipError, Model


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("model", metavar="MODEL")
    parser.add_argument("files", metavar="FILE", nargs="+", help="resampled to the model's rate")
    parser.add_argument("--target", default="cpu", help="from `msense doctor` (default: cpu)")
    parser.add_argument("--json", action="store_true", help="print a JSON object on each line")


def _classify(model: Model, path: str) -> dict[str, Any]:
    output = model.output()
    if output.classes is None or not output.per_window:
        raise ValueError("this model does not give a label for a recording")
    signal = msense.read_signal(path, rate=model.rate)
    try:
        scores = model.run([signal.mixed_down() if model.width == 1 else signal])[0]
    except ClipError as error:
        raise ValueError(f"{path} {error.problem}") from None
    probability = round(float(scores.max()), 4) if output.probabilities else None
    return {
        "file": path,
        "label": output.classes[scores.argmax()].item(),
        "probability": probability,
    }


def run(options: argparse.Namespace) -> None:
    with msense.load(options.model).on(options.target) as model:
        for path in options.files:
            result = _classify(model, path)
            fields = (str(value) for value in result.values() if value is not None)
            print(json.dumps(result) if options.json else "\t".join(fields))
