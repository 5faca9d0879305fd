"""Filling the C library's configs from keyword arguments, with errors that name them."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Any, TypeAlias, TypeVar, dataclass_transform

import numpy as np

T = TypeVar("T")
RandomState: TypeAlias = "int | np.random.RandomState | None"


@dataclass_transform()
def parameters(cls: type[T]) -> type[T]:
    """Writes the constructor that scikit-learn asks for, which only stores its arguments."""
    return dataclass(cls, repr=False, eq=False)


def configure(config: T, **settings: Any) -> T:
    """Sets fields of a config. The library checks their ranges; here, only their types fail."""
    for name, value in settings.items():
        try:
            setattr(config, name, value.item() if isinstance(value, np.generic) else value)
        except (TypeError, OverflowError):
            kinds = {bool: "True or False", int: "a whole number, 0 or more", float: "a number"}
            wanted = kinds[type(getattr(config, name))]
            raise ValueError(f"{name} must be {wanted}, not {value!r}") from None
    return config


def one_of(name: str, value: Any, names: Collection[str]) -> str:
    if not isinstance(value, str) or value not in names:
        raise ValueError(f"{name} must be one of {', '.join(names)}, not {value!r}")
    return value


def choose(name: str, value: Any, choices: Mapping[str, T]) -> T:
    return choices[one_of(name, value, choices)]


def positive(name: str, value: Any) -> float:
    if not isinstance(value, int | float | np.integer | np.floating) or not 0 < value < 1e38:
        raise ValueError(f"{name} must be a positive number, not {value!r}")
    return float(value)


def zero_for_none(name: str, value: Any) -> Any:
    """For settings whose automatic value is None in Python and 0 in C."""
    if value is None:
        return 0
    positive(name, value)
    return value


def whole(name: str, value: Any) -> int:
    if not isinstance(value, int | np.integer) or not 0 <= value < 2**31:
        raise ValueError(f"{name} must be a whole number, 0 or more, not {value!r}")
    return int(value)


def samples_in(name: str, seconds: Any, rate: float) -> int:
    count = round(positive(name, seconds) * positive("rate", rate))
    if not 1 <= count < 2**31:
        raise ValueError(f"{name}: {seconds:g} s at {rate:g} Hz must span from 1 to 2^31 samples")
    return count


def window_samples(seconds: Any, hop: Any, rate: float) -> tuple[int, int]:
    """The length and the hop of sliding windows; without a hop they do not overlap."""
    length = samples_in("window", seconds, rate)
    return length, length if hop is None else samples_in("hop", hop, rate)


def seed_from(state: RandomState) -> int:
    """A number gives the same seed each time, and a generator or None a new one."""
    source = state if isinstance(state, np.random.RandomState) else np.random.RandomState(state)
    return int(source.randint(2**31))
