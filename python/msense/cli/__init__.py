"""The `msense` command. Each subcommand imports what it needs only when it runs."""

import argparse
import os
import sys
from collections.abc import Sequence

import msense
from msense.cli import compare, doctor, export, inspect, predict, train, worker


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="msense", description=msense.__doc__)
    parser.add_argument("--version", action="version", version=f"msense {msense.__version__}")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    for module in (compare, train, predict, inspect, export, worker, doctor):
        name = module.__name__.rpartition(".")[2]
        command = commands.add_parser(name, help=module.__doc__, description=module.__doc__)
        module.add_arguments(command)
        command.set_defaults(run=module.run)
    return parser


def main(arguments: Sequence[str] | None = None) -> int:
    options = _parser().parse_args(arguments)
    try:
        options.run(options)
        sys.stdout.flush()
    except BrokenPipeError:  # the reader, such as `head`, has had enough
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except KeyboardInterrupt:
        return 130
    except (ValueError, OSError, RuntimeError, MemoryError, ImportError) as error:
        reason = str(error)
        if isinstance(error, OSError) and error.filename:
            reason = f"{error.filename}: {error.strerror}"
        print(f"msense: {reason}", file=sys.stderr)
        return 1
    return 0
