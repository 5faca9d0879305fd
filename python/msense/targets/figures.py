"""Reading a profile's TOML into dataclasses, with errors that name the file and the key."""

import math
import tomllib
from collections.abc import Callable, Mapping
from dataclasses import MISSING, Field, fields
from difflib import get_close_matches
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from msense.files import PathLike

T = TypeVar("T")

PROFILES = Path(__file__).parent / "profiles"
ABOVE_ZERO = {"above_zero": True}  # the metadata of a field whose figure is divided by


def built_in(folder: str) -> dict[str, Path]:
    return {path.stem: path for path in sorted((PROFILES / folder).glob("*.toml"))}


def locate(folder: str, name: PathLike) -> Path:
    """A built-in profile by its name, and any other by its path."""
    known = built_in(folder)
    if isinstance(name, str) and name.lower() in known:
        return known[name.lower()]
    if not Path(name).is_file():
        raise ValueError(f"{folder[:-1]} must be a file or one of {', '.join(known)}, not '{name}'")
    return Path(name)


def read_profile(path: Path, build: Callable[[dict[str, Any]], T]) -> T:
    try:
        return build(tomllib.loads(path.read_text(encoding="utf-8-sig")))
    except UnicodeDecodeError:
        raise ValueError(f"{path}: a TOML file must be saved as UTF-8") from None
    except ValueError as error:
        raise ValueError(f"{path}: {error}") from None


def check_figure(name: str, value: Any, *, zero: bool = True, endless: bool = False) -> None:
    number = isinstance(value, int | float) and not isinstance(value, bool)
    if not (
        number
        and (1e-30 < value < 1e30 or (zero and value == 0) or (endless and value == math.inf))
    ):
        wanted = "a number, 0 or more" if zero else "a number above 0"
        raise ValueError(f"{name} must be {wanted}, not {value!r}")


def check_fields(profile: Any) -> None:
    """For `__post_init__`, so that a figure changed in Python is checked like one in a file."""
    for each in fields(profile):
        value = getattr(profile, each.name)
        if isinstance(value, np.generic):
            object.__setattr__(profile, each.name, value := value.item())
        if each.type is float:
            zero = not each.metadata.get("above_zero")
            check_figure(each.name, value, zero=zero, endless=each.default == math.inf)
        elif each.type is str and not isinstance(value, str):
            raise ValueError(f"{each.name} must be text in quotes, not {value!r}")


def table(where: str, value: Any) -> dict[str, Any]:
    if not isinstance(value, dict):
        raise ValueError(f"{where} must be a table, as in [{where}]")
    return value


def _is_required(each: Field[Any]) -> bool:
    return each.default is MISSING and each.default_factory is MISSING


def from_table(kind: type[T], values: Mapping[str, Any], where: str = "", **given: Any) -> T:
    """Makes the dataclass from a file's values, and from those that are `given` beside them."""
    known = {each.name: each for each in fields(kind) if each.name not in given}  # type: ignore[arg-type]
    try:
        for key in values.keys() - known.keys():
            hint = "".join(
                f"; did you mean {near}?" for near in get_close_matches(key.lower(), known, 1)
            )
            raise ValueError(f"{key!r} is not a key that it can have{hint}")
        if missing := [
            key for key, each in known.items() if _is_required(each) and key not in values
        ]:
            raise ValueError(f"it lacks {', '.join(missing)}")
        return kind(**values, **given)
    except ValueError as error:
        raise ValueError(f"[{where}]: {error}" if where else error) from None
