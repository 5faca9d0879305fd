"""Write a model as a C project that needs nothing else."""

import argparse
from pathlib import Path

import msense
from msense.cli.options import add_window_arguments, window_of


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("model", metavar="MODEL", type=Path)
    add("folder", metavar="DIR", type=Path, help="a new or empty folder")
    add("--target", help="also build firmware for a board, such as cortex-m4:ram=32K")
    add("--longest-clip", type=float, metavar="SECONDS", help="to make room for (default: 10)")
    add("--overwrite", action="store_true", help="replace an earlier export in DIR")
    add_window_arguments(parser)


def run(options: argparse.Namespace) -> None:
    model = msense.load(options.model)
    if window := window_of(options):
        model = model.windowed(*window)
    sizes = model.export(
        options.folder,
        options.target,
        longest_clip=options.longest_clip,
        overwrite=options.overwrite,
    )
    print(f"Wrote {options.folder}; its README.md says how to build it.")
    if sizes:
        print(f"firmware.elf: {sizes.flash:,} bytes of flash, {sizes.ram:,} of RAM with its stack")
