"""Become a target's worker, on standard input and output, for a C program to talk to."""

import argparse
import os
import sys


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("target", metavar="TARGET", help="from `msense doctor`, or ssh://host")


def run(options: argparse.Namespace) -> None:
    from msense import targets
    from msense.targets.relay import relay

    target = targets.find(options.target)
    if target.ram is not None or target.flash is not None:
        relay(target, sys.stdin.buffer, sys.stdout.buffer)
        return
    command = targets.prepare(target)
    if not command:
        raise ValueError(f"{options.target} has no worker to start; msense-worker is this CPU's")
    os.execvp(command[0], command)
