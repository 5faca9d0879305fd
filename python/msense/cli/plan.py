"""Choose where the stages of saved models run, for the least energy."""

import argparse
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

import msense
from msense.cli.options import add_file_arguments, add_report_arguments, check_outputs, reading
from msense.files import write_figure

if TYPE_CHECKING:
    from msense.planning import App


def numbers(text: str) -> list[float]:
    return [float(number) for number in text.split(",")]


def shares(text: str) -> dict[str, float]:
    pairs = (pair.split("=") for pair in text.split(","))
    return {site.strip(): float(share) for site, share in pairs}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    each = "one for all models or one for each"
    add("models", nargs="*", metavar="MODEL")
    devices = "snapdragon-800 (default), cortex-m0, cortex-m3, cortex-m4, cortex-m55 or a file"
    links = "wifi, 3g, lte, ble, none or a file (default: the device's)"
    add("--device", default="snapdragon-800", help=devices)
    add("--link", default="default", help=links)
    add("--home", metavar="SITE", help="where samples arrive (default: the device's first site)")
    add("--interval", type=numbers, metavar="SECONDS", help=f"between inferences, {each}")
    add("--limit-ms", type=numbers, metavar="MS", help=f"for one inference, {each}")
    add("--busy", type=shares, metavar="SITE=SHARE", help="of its time that other work takes")
    add("--period", type=float, metavar="SECONDS", help="for which inferences may be buffered")
    add("--example", action="append", metavar="FILE", help=f"a typical recording, {each}")
    add("--estimate", action="store_true", help="use operations in place of emulators' counts")
    add_report_arguments(parser, "it")
    add("--show-profile", metavar="NAME", help="print a device's or link's profile, to edit a copy")
    add_file_arguments(parser)


def _for_each(name: str, values: list[Any] | None, count: int) -> list[Any]:
    if values and len(values) not in (1, count):
        raise ValueError(f"--{name} has {len(values)} values for {count} model(s)")
    return values if values and len(values) == count else [values[0] if values else None] * count


def _apps(options: argparse.Namespace) -> dict[str, "App"]:
    from msense.planning import App

    paths = options.models
    settings = [
        _for_each(name, getattr(options, name.replace("-", "_")), len(paths))
        for name in ("example", "interval", "limit-ms")
    ]
    apps = {}
    for number, (path, example, interval, limit_ms) in enumerate(
        zip(paths, *settings, strict=True)
    ):
        model, X = msense.load(path), None
        if example:
            if not model.rate:
                raise ValueError(f"--example is a recording, and {path} takes rows of features")
            X = [msense.read_signal(example, model.rate, **reading(options))]
        unique = sum(Path(other).stem == Path(path).stem for other in paths) == 1
        apps[Path(path).stem + f" {number + 1}" * (not unique)] = App(model, X, interval, limit_ms)
    return apps


def run(options: argparse.Namespace) -> None:
    from msense.display.progress import step
    from msense.planning import plan
    from msense.settings import choose
    from msense.targets.figures import built_in

    if options.show_profile:
        profiles = {**built_in("devices"), **built_in("links")}
        print(choose("profile", options.show_profile, profiles).read_text(encoding="utf-8"), end="")
        return
    check_outputs(options)
    apps = _apps(options)
    link = None if options.link == "none" else options.link
    with step("Planning"):
        made = plan(
            apps,
            options.device,
            link,
            home=options.home,
            busy=options.busy,
            period=options.period,
            count=not options.estimate,
        )
    print(made.to_json() if options.json else made)
    if options.plot:
        write_figure(options.plot, made.plot())
        print(f"Wrote {options.plot}", file=sys.stderr)
