"""Class labels as a model file stores them: text, with the type to turn it back into."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from msense import _native as native

_TYPES = {
    "U": native.LABEL_TEXT,
    "i": native.LABEL_INTEGER,
    "u": native.LABEL_INTEGER,
    "f": native.LABEL_REAL,
    "b": native.LABEL_BOOLEAN,
}


def encode(classes: NDArray[Any]) -> tuple[list[str], int]:
    labels = classes.tolist()
    kind = np.array(labels).dtype.kind if classes.dtype.kind in "OT" else classes.dtype.kind
    if kind not in _TYPES:
        raise ValueError(f"labels must be text, numbers or booleans, not {classes.dtype}")
    texts = [str(label) for label in labels]
    if any("\0" in text for text in texts):
        raise ValueError("labels must not contain the character U+0000")
    return texts, _TYPES[kind]


def add_output(builder: Any, name: str, classes: Any = None) -> None:
    """Delivers the current value, with a class for each column or with none."""
    coded = ([], native.LABEL_TEXT) if classes is None else encode(np.asarray(classes))
    native.add_output(builder, name, *coded)


def decode(texts: list[str], label_type: int) -> NDArray[Any]:
    if label_type == native.LABEL_BOOLEAN:
        return np.array([text == "True" for text in texts])
    if label_type == native.LABEL_INTEGER:
        numbers = [int(text) for text in texts]
        try:
            return np.array(numbers, np.uint64 if max(numbers) >= 2**63 else np.int64)
        except OverflowError:
            raise ValueError("whole numbers as labels must fit in 64 bits") from None
    return np.array(texts, float if label_type == native.LABEL_REAL else str)
