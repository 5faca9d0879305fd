"""List the instruction sets and targets that can be used here."""

import argparse

import msense


def add_arguments(parser: argparse.ArgumentParser) -> None:
    pass


def run(options: argparse.Namespace) -> None:
    from msense.targets import TARGETS

    print(f"msense {msense.__version__}")
    print(f"instruction sets: {', '.join(msense.simd_levels())} (MSENSE_SIMD forces one)")
    for target in TARGETS.values():
        remedy = target.remedy()
        print(
            f"{target.name:<10}{target.description:<30}{f'needs {remedy}' if remedy else 'ready'}"
        )
