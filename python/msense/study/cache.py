"""Trained models on disk, so that a comparison that was interrupted need not train them again.

An entry is named by all that went into it, so a change to any of that finds no entry.
"""

import hashlib
import io
import pickle
import sys
from contextlib import suppress
from functools import cache
from importlib.metadata import version
from pathlib import Path
from types import FunctionType
from typing import Any

import joblib

from msense import _native as native
from msense import runtime
from msense.files import PathLike, write_atomically

_ALWAYS_USED = ("numpy", "scipy", "scikit-learn")


@cache
def _library() -> str:
    """By content, since a checkout changes while its version stays."""
    digest = hashlib.sha256(repr([sys.version, *map(version, _ALWAYS_USED)]).encode())
    for file in [Path(native.__file__), *sorted(Path(__file__).parents[1].rglob("*.py"))]:
        digest.update(file.read_bytes())
    return digest.hexdigest()


class _Origins(pickle.Pickler):
    """Finds the packages whose code an object holds."""

    def __init__(self, whole: Any) -> None:
        super().__init__(io.BytesIO())
        self.packages: set[str] = set()
        try:
            self.dump(whole)
        except (pickle.PicklingError, AttributeError, TypeError):
            self.packages.add("__main__")  # such as a lambda, which has no name to go by

    def reducer_override(self, part: Any) -> Any:
        if isinstance(part, type | FunctionType):
            self.packages.add(part.__module__.partition(".")[0])
        return NotImplemented


def _release_of(package: str) -> str | None:
    """None for code that can change without a new version, as a script's or a notebook's can."""
    if package == "msense" or package in sys.stdlib_module_names:
        return _library()
    module = sys.modules.get(package)
    folders = Path(getattr(module, "__file__", None) or "").parts
    installed = "site-packages" in folders or "dist-packages" in folders
    return getattr(module, "__version__", None) if installed else None


class Cache:
    """Without a folder, it keeps nothing."""

    def __init__(self, folder: PathLike | None = None) -> None:
        self._folder = None if folder is None else Path(folder)
        self._digests: dict[int, tuple[Any, str]] = {}  # holding an array reserves its id
        self.unversioned: set[str] = set()  # packages whose models could not be kept
        if self._folder:
            self._folder.mkdir(parents=True, exist_ok=True)

    def entry(self, learner: Any, *arrays: Any) -> Path | None:
        """The file for a learner that is trained from those arrays, or None if it may have none."""
        if self._folder is None:
            return None
        releases = {name: _release_of(name) for name in _Origins(learner).packages}
        if unversioned := {name for name, release in releases.items() if not release}:
            self.unversioned |= unversioned
            return None
        code = _library(), runtime.simd, releases
        name = joblib.hash((code, learner, list(map(self._digest, arrays))), "sha1")
        return self._folder / f"{name}.pickle"

    def _digest(self, X: Any) -> str:
        if id(X) not in self._digests:
            self._digests[id(X)] = X, joblib.hash(X, "sha1")
        return self._digests[id(X)][1]

    def notes(self) -> list[str]:
        names = ", ".join(sorted(self.unversioned))
        note = f"Models with code from {names} were not cached, since it can change unnoticed."
        return [note] if names else []


def recall(entry: Path | None) -> Any:
    """What `keep` wrote there, or None if that is missing or damaged."""
    with suppress(FileNotFoundError):
        content = entry.read_bytes() if entry else b""
        checksum, payload = content[:32], content[32:]
        if checksum == hashlib.sha256(payload).digest():
            return pickle.loads(payload)
    return None


def keep(entry: Path | None, fitted: Any) -> None:
    if entry:
        payload = pickle.dumps(fitted)
        write_atomically(entry, hashlib.sha256(payload).digest() + payload)
