"""Labels as a learner holds them: text of one type, with one more for the unknown."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from msense import _native as native
from msense import labels

_KINDS = {
    native.LABEL_TEXT: "text",
    native.LABEL_INTEGER: "whole numbers",
    native.LABEL_REAL: "numbers",
}


def type_of(classes: NDArray[Any]) -> int:
    """Booleans become 0 and 1, since there has to be a third value."""
    label_type = labels.encode(classes)[1]
    return int(native.LABEL_INTEGER if label_type == native.LABEL_BOOLEAN else label_type)


def names_of(values: Any, label_type: int) -> list[str]:
    given = np.atleast_1d(values)
    is_text = type_of(given) == native.LABEL_TEXT
    if is_text == (label_type == native.LABEL_TEXT):
        kind = {native.LABEL_TEXT: str, native.LABEL_INTEGER: int, native.LABEL_REAL: float}
        converted = [kind[label_type](value) for value in given.tolist()]
        if converted == given.tolist():
            return labels.encode(np.array(converted))[0]
    raise ValueError(f"the labels are {_KINDS[label_type]}, unlike {given.tolist()[0]!r}")


def default_unknown(classes: NDArray[Any]) -> str | int:
    if type_of(classes) == native.LABEL_TEXT:
        return "unknown"
    return int(min(classes)) - 1 if -1 in classes.tolist() else -1
