"""Train one classifier on all of a data set, and save it with its front end."""

import argparse
from pathlib import Path

import numpy as np

import msense
from msense.cli.options import DATA_HELP, add_training_arguments, check_outputs, prepare


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("data", metavar="DATA", help=DATA_HELP)
    parser.add_argument("-o", "--output", type=Path, required=True, help="the model file to write")
    parser.add_argument(
        "--model", default="dnn", help="dnn (default), gmm, svm, tree, forest or best"
    )
    add_training_arguments(parser)


def run(options: argparse.Namespace) -> None:
    from msense.display.progress import step
    from msense.study.choice import Chooser

    check_outputs(options, options.data)
    data, pipelines = prepare(options, [options.model])
    chooser, everything = Chooser(data, options.seed), np.arange(len(data))
    with step(f"Training {options.model}"):
        prepared = chooser.prepare(pipelines[options.model], everything)
        model = msense.convert(prepared.whole(prepared.fit(data.y, everything)))
    if data.window:
        model = model.windowed(data.window, data.hop)
    print(*data.notes, *chooser.notes(), sep="\n")
    model.save(options.output)
    classes = len(np.unique(data.y))
    print(f"{options.output}: {model.nbytes:,} bytes, {classes} classes, {len(data)} examples")
