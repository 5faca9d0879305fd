"""Show a saved model's input, stages and outputs."""

import argparse

import msense
from msense.text import printable


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("model", metavar="MODEL")


def run(options: argparse.Namespace) -> None:
    model = msense.load(options.model)
    shape = f"channel(s) at {model.rate:g} Hz" if model.rate else "features"
    print(f"{printable(options.model)}: {model.nbytes:,} bytes\ninput: {model.width} {shape}\n")
    line = "{:>5}  {:<12}{:>6}{:>8}{:>12}{:>18}  {}".format
    print(line("value", "stage", "reads", "width", "bytes", "operations a row", "").rstrip())
    for value, stage in enumerate(model.stages, 1):
        print(
            line(
                value,
                stage.kind,
                ",".join(map(str, stage.inputs)),
                stage.width,
                f"{stage.nbytes:,}",
                f"{stage.work:,}",
                stage.form,
            ).rstrip()
        )
    for output in model.outputs.values():
        kind = "probabilities" if output.probabilities else "values"
        each = "window" if output.per_window else "row"
        print(f"\noutput {output.name!r}: {output.width} {kind} for each {each}")
        if output.window:
            print(f"windows: {output.window:g} s every {output.hop:g} s")
        if output.classes is not None:
            print("classes:", ", ".join(map(printable, output.classes)))
