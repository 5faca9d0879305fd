"""Find the most accurate compressed form of a model that fits a budget."""

import argparse
import sys
from pathlib import Path

import msense
from msense.cli.options import (
    DATA_HELP,
    add_file_arguments,
    add_label_arguments,
    add_report_arguments,
    check_outputs,
    reading,
)
from msense.files import write_figure


def size(text: str) -> float:
    """Bytes, or with K or M that many times 1,024 or its square."""
    digits = text.upper().removesuffix("B")
    shift = {"K": 10, "M": 20}.get(digits[-1:], 0)
    return float(digits[:-1] if shift else digits) * (1 << shift)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("model", metavar="MODEL")
    add("data", metavar="DATA", help=DATA_HELP)
    add("-o", "--output", type=Path, required=True, help="the model file to write")
    add("--max-bytes", type=size, metavar="SIZE", help="of the model, such as 20000 or 16K")
    add("--max-ram", type=size, metavar="SIZE", help="that it works in")
    add("--max-latency-ms", type=float, metavar="MS", help="for the longest example")
    add("--target", default="cpu", help="from `msense doctor` (default: cpu)")
    add("--unseen", action="store_true", help="the model was not trained on DATA: give accuracies")
    add("--epochs", type=int, help="of retraining (default: about 2,000 steps)")
    add("--seed", type=int, default=0, help="for the split and for training (default: 0)")
    add("--huffman", action="store_true", help="write the file under Huffman codes")
    add_report_arguments(parser, "the candidates")
    add_label_arguments(parser)
    add_file_arguments(parser)


def run(options: argparse.Namespace) -> None:
    from msense.display.progress import step

    model = msense.load(options.model)
    check_outputs(options, options.model, options.data)
    with step(f"Reading {options.data}"):
        data = msense.load_dataset(options.data, model.rate or None, **reading(options))
    if window := model.output().window:
        data = data.windowed(window, model.output().hop)
    names = ("max_bytes", "max_ram", "max_latency_ms", "target", "unseen", "epochs")
    settings = {name: value for name in names if (value := getattr(options, name)) is not None}
    try:
        small = msense.compress.shrink(model, data, random_state=options.seed, **settings)
    except msense.compress.BudgetError as error:
        print(error.search.to_json() if options.json else error.search)
        raise
    small.save(options.output, huffman=options.huffman)
    print(small.search.to_json() if options.json else small.search)
    print(
        f"{options.output}: {options.output.stat().st_size:,} bytes, from {model.nbytes:,}",
        file=sys.stderr,
    )
    if options.plot:
        write_figure(options.plot, small.plot())
