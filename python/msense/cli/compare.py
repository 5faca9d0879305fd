"""Compare classifiers for accuracy, size, time and energy, with people kept apart."""

import argparse
import sys
from pathlib import Path

import msense
from msense.cli.options import DATA_HELP, add_training_arguments, names, prepare


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("data", nargs="?", metavar="DATA", help=f"{DATA_HELP} (default: synthetic voices)")
    add("--models", type=names, help="from dnn, gmm, svm, tree, forest, best (default: not forest)")
    add("--targets", type=names, default=["cpu"], help="as `msense doctor` lists (default: cpu)")
    add("--folds", type=int, default=5, help="for cross-validation (default: 5)")
    add("--sample", type=int, default=10, help="clips that each target runs (default: 10)")
    add("--all", dest="sample", action="store_const", const=None, help="run every clip there")
    add("--stress", action="store_true", help="also give the loss to padding, gain and noise")
    add(
        "--jobs",
        type=int,
        default=-1,
        help="folds to train at once (default: one for each core, or fewer for large data)",
    )
    add("--cache", metavar="DIR", type=Path, help="keep trained folds there, and resume from them")
    add("--json", action="store_true", help="print JSON instead of a table")
    add("--report", metavar="DIR", type=Path, help="also write index.html and results.json there")
    add_training_arguments(parser)


def run(options: argparse.Namespace) -> None:
    if options.report:  # fail now, and not after the work
        options.report.mkdir(parents=True, exist_ok=True)
    data, models = prepare(options, options.models)
    report = msense.compare(
        models,
        data,
        options.targets,
        folds=options.folds,
        sample=options.sample,
        stress=options.stress,
        seed=options.seed,
        n_jobs=options.jobs,
        cache=options.cache,
    )
    print(report.to_json() if options.json else report)
    if options.report:
        print(f"Wrote {report.save(options.report)}", file=sys.stderr)
