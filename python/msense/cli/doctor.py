"""List the instruction sets and targets that can be used here."""

import argparse

import msense


def add_arguments(parser: argparse.ArgumentParser) -> None:
    pass


def run(options: argparse.Namespace) -> None:
    from msense.targets import TARGETS, find

    print(f"msense {msense.__version__}")
    print(f"instruction sets: {', '.join(msense.simd_levels())} (MSENSE_SIMD forces one)")
    for target in [*TARGETS.values(), find("ssh://host")]:
        remedy = target.remedy()
        state = f"needs {remedy}" if remedy else "ready"
        if target.ram and target.flash:
            state += f" ({target.ram // 1024:,} KB of RAM, {target.flash // 1024:,} KB of flash)"
        print(f"{target.name:<16}{target.description:<38}{state}")
    print(f"{'command:...':<16}any command that leads to a worker, such as adb shell")
