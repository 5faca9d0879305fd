"""Train one classifier on all of a data set, and save it with its front end."""

import argparse
from pathlib import Path

import numpy as np

import msense
from msense.cli.options import DATA_HELP, add_training_arguments, read_data


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("data", metavar="DATA", help=DATA_HELP)
    parser.add_argument("-o", "--output", type=Path, required=True, help="the model file to write")
    parser.add_argument("--model", default="dnn", help="dnn (default), gmm, svm, tree or forest")
    add_training_arguments(parser)


def run(options: argparse.Namespace) -> None:
    from msense.study import recipes
    from msense.study.fitting import Preparer
    from msense.study.progress import step

    if not options.output.parent.is_dir():  # fail now, and not after the work
        raise ValueError(f"--output: there is no folder {options.output.parent}")
    data = read_data(options)
    pipeline = recipes.pipelines([options.model], data.rate, options.seed)[options.model]
    with step(f"Training {options.model}"):
        prepared = Preparer(data).prepare(pipeline)
        model = msense.convert(prepared.whole(prepared.fit(data.y, np.arange(len(data)))))
    model.save(options.output)
    classes = len(np.unique(data.y))
    print(f"{options.output}: {model.nbytes:,} bytes, {classes} classes, {len(data)} examples")
