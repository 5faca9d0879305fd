"""Times msense beside its peers, which come with `pip install '.[peers]'`.

python -m benchmarks.speed [SUITE ...] [--json FILE] [--plot FILE]
python -m benchmarks.speed --model FILE [--input ROWS.npy]
python -m benchmarks.speed --from FILE ... [--docs]
"""

import argparse
import sys
import time
import traceback
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from importlib import import_module
from pathlib import Path

from benchmarks.speed import display, harness, machine, own_model
from benchmarks.speed.harness import Case
from benchmarks.speed.results import Results, Row, peer_versions
from threadpoolctl import threadpool_limits

from msense import _native as native
from msense import runtime
from msense.files import write_atomically

SUITES = (
    *("features", "audio", "sensors", "inference", "networks", "routing", "training"),
    *("compression", "open_world", "planning", "c", "interfaces", "files", "threads"),
    *("comparison", "bounds"),
)
PAGE = machine.ROOT / "docs" / "benchmarks.md"

Source = Callable[[], Iterable[Case | Row]]


def _options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    add = parser.add_argument
    add("suites", nargs="*", metavar="SUITE", help=f"from {', '.join(SUITES)} (default: all)")
    add("--only", default="", metavar="TEXT", help="run the rows whose names contain this")
    add("--model", type=Path, help="time your .msense, .onnx, .tflite or .joblib file")
    add("--input", type=Path, help="an .npy file of rows or clips for it (default: noise)")
    add("--from", dest="earlier", type=Path, nargs="+", default=[], help="JSON to start from")
    add("--cpu-time", action="store_true", help="for a busy machine; leaves out threaded rows")
    add("--json", type=Path, help="write every contender's times there")
    add("--plot", type=Path, help="draw the ratios there, as .png, .svg or .pdf")
    add("--docs", action="store_true", help="rewrite the tables of docs/benchmarks.md")
    options = parser.parse_args()
    if unknown := set(options.suites) - set(SUITES):
        parser.error(f"there is no suite {', '.join(unknown)}")
    return options


def _suite(name: str) -> Iterable[Case | Row]:
    return import_module(f"benchmarks.speed.suites.{name}").cases()


def _sources(options: argparse.Namespace) -> dict[str, Source]:
    names = options.suites or (() if options.model or options.earlier else SUITES)
    own = {"model": partial(own_model.cases, options.model, options.input)}
    return {name: partial(_suite, name) for name in names} | (own if options.model else {})


def _rows(source: Source, options: argparse.Namespace, failures: list[str]) -> Iterator[Row]:
    """A suite may also give rows that it has measured itself."""
    clock = harness.cpu_time if options.cpu_time else time.perf_counter
    cases = source()
    with threadpool_limits(1):  # which reaches only the libraries that are loaded by now
        for case in (case for case in cases if options.only in case.name):
            if not isinstance(case, Case):
                yield case
            elif not (case.concurrent and options.cpu_time):
                try:
                    yield harness.run(case, clock)
                except AssertionError as error:
                    failures.append(str(error))


def _measure(results: Results, options: argparse.Namespace) -> list[str]:
    """Adds each row as it comes, so that a failure loses no other. Returns the failures."""
    failures: list[str] = []
    setting = {
        "processor": machine.processor(),
        "kernels": native.simd_name(runtime.simd),
        "clock": "CPU time on a busy machine" if options.cpu_time else "the wall clock",
    }
    results.merge(Results(setting, machine.limits()))
    for suite, source in _sources(options).items():
        start = time.perf_counter()
        try:
            for number, row in enumerate(_rows(source, options, failures)):
                print(f"\n{display.head(row)}\n" * (number == 0) + display.line(row), flush=True)
                results.add(suite, row)
        except Exception:
            failures.append(f"{suite} stopped: {traceback.format_exc()}")
        print(f"\n{suite} took {time.perf_counter() - start:.0f} s.", file=sys.stderr)
        results.versions |= peer_versions()
        if options.json:
            results.save(options.json)
    return failures


def main() -> str | None:
    options, results, failures = _options(), Results(), []
    for path in options.earlier:
        results.merge(Results.load(path))
    if _sources(options):
        failures = _measure(results, options)
    else:
        print(*(display.table(rows.values()) for rows in results.suites.values()), sep="\n\n")
    print("", display.setting(results), display.tally(results), sep="\n")
    if options.json:
        results.save(options.json)
    if options.plot:
        display.plot(results, options.plot)
    if options.docs and not failures:
        write_atomically(PAGE, display.rewrite(PAGE.read_text(), results).encode())
    return "\n".join(failures) or None


if __name__ == "__main__":
    sys.exit(main())
