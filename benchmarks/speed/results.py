"""The rows of one or more runs, and their JSON."""

import json
import sys
from contextlib import suppress
from dataclasses import asdict, dataclass, field, fields
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path
from typing import Any, Self

from benchmarks.speed.harness import Bound, Timing

from msense.files import write_atomically

Row = Timing | Bound

# By the name of the module, which is in sys.modules if a suite has used it.
_PEERS = {
    "numpy": "numpy",
    "scipy": "scipy",
    "pandas": "pandas",
    "librosa": "librosa",
    "sklearn": "scikit-learn",
    "sklearnex": "scikit-learn-intelex",
    "onnxruntime": "onnxruntime",
    "ai_edge_litert": "ai-edge-litert",
    "torch": "torch",
    "tl2cgen": "tl2cgen",
    "tsfel": "tsfel",
}


def peer_versions() -> dict[str, str]:
    versions = {}
    for module, package in _PEERS.items():
        with suppress(PackageNotFoundError):
            versions |= {package: version(package)} if module in sys.modules else {}
    return versions


def _as_json(row: Row) -> dict[str, Any]:
    """With what follows from its fields, for other readers."""
    derived = ("peer", "ratio", "spread", "aim", "met") if isinstance(row, Timing) else ("met",)
    return asdict(row) | {name: getattr(row, name) for name in derived}


def _from_json(record: dict[str, Any]) -> Row:
    kind = Timing if "seconds" in record else Bound
    return kind(**{own.name: record[own.name] for own in fields(kind)})


@dataclass
class Results:
    setting: dict[str, str] = field(default_factory=dict)  # what runs must share to be merged
    limits: dict[str, float] = field(default_factory=dict)
    versions: dict[str, str] = field(default_factory=dict)
    suites: dict[str, dict[str, Row]] = field(default_factory=dict)  # rows by name

    def add(self, suite: str, row: Row) -> None:
        self.suites.setdefault(suite, {})[row.name] = row

    def merge(self, later: Self) -> None:
        """Its rows replace those of the same name."""
        if self.setting and self.setting != later.setting:
            raise ValueError(
                f"cannot merge a run with {later.setting} into one with {self.setting}"
            )
        self.setting, self.limits = later.setting, later.limits
        self.versions |= later.versions
        for suite, rows in later.suites.items():
            self.suites.setdefault(suite, {}).update(rows)

    def save(self, path: Path) -> None:
        suites = {name: list(map(_as_json, rows.values())) for name, rows in self.suites.items()}
        write_atomically(path, json.dumps(vars(self) | {"suites": suites}, indent=1).encode())

    @classmethod
    def load(cls, path: Path) -> Self:
        content = json.loads(path.read_bytes())
        suites = {
            name: {record["name"]: _from_json(record) for record in records}
            for name, records in content["suites"].items()
        }
        return cls(**content | {"suites": suites})
