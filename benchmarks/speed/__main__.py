"""Times msense beside its peers, from Python, on one thread.

    python -m benchmarks.speed [--json FILE] [SUITE ...]

The peers come with `pip install '.[peers]'`.
"""

import argparse
import json
import os
from importlib import import_module
from pathlib import Path

from benchmarks.speed.harness import run
from threadpoolctl import threadpool_limits

import msense

SUITES = (
    "features",
    "audio",
    "sensors",
    "inference",
    "training",
    "networks",
    "compression",
    "planning",
    "open_world",
)


def _us(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("suites", nargs="*", metavar="SUITE", help=f"from {', '.join(SUITES)}")
    parser.add_argument("--only", default="", help="run the rows whose names contain this")
    parser.add_argument("--json", type=Path, help="also write every peer's time there")
    options = parser.parse_args()

    suites = [import_module(f"benchmarks.speed.{name}") for name in options.suites or SUITES]
    print(f"Measured with {os.environ.get('MSENSE_SIMD') or msense.simd_levels()[0]} kernels.\n")
    print("| work | msense, us | spread | fastest peer | peer, us | ratio | target |")
    print("|---|--:|--:|---|--:|--:|--:|")
    rows = []
    with threadpool_limits(1):
        for case in (
            case for suite in suites for case in suite.cases() if options.only in case.name
        ):
            rows.append(row := run(case))
            print(
                f"| {row['work']} | {_us(row['msense_us'])} | {row['spread']:.0%} | {row['peer']} "
                f"| {_us(row['peer_us'])} | {row['ratio']:.1f} | {row['target']:g} |",
                flush=True,
            )
    if options.json:
        options.json.write_text(json.dumps(rows, indent=2))


main()
