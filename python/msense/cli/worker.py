"""Become a target's worker, on standard input and output, for a C program to talk to."""

import argparse
import os


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("target", metavar="TARGET", help="from `msense doctor`, or ssh://host")


def run(options: argparse.Namespace) -> None:
    from msense import targets

    target = targets.find(options.target)
    if target.board and target.name not in targets.TARGETS:
        raise ValueError("a worker has all of its emulator's memory; give its name without limits")
    command = targets.prepare(target)
    if not command:
        raise ValueError(f"{options.target} has no worker to start; msense-worker is this CPU's")
    os.execvp(command[0], command)
