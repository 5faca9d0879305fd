"""Filling the C library's configs from keyword arguments, with errors that name them."""

from collections.abc import Mapping
from typing import Any, TypeVar

import numpy as np

T = TypeVar("T")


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


def choose(name: str, value: Any, choices: Mapping[str, T]) -> T:
    if not isinstance(value, str) or value not in choices:
        raise ValueError(f"{name} must be one of {', '.join(choices)}, not {value!r}")
    return choices[value]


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
