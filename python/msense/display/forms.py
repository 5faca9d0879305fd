"""The forms that compressed weights have, in words."""

from typing import Any

from msense import _native as native

_STRUCTURES = {native.BLOCKS: "blocks", native.SCATTERED: "scattered"}
_CODINGS = {
    native.FLOAT16: "float16",
    native.UNIFORM: "{} uniform levels",
    native.SHARED: "{} shared levels",
    native.HASHED: "{} hashed levels",
    native.XNOR: "XNOR",
}


def describe_form(handle: Any, stage: int) -> str:
    """Empty for plain weights, or none."""
    form = native.model_form(handle, stage)
    words = [_CODINGS[form.coding].format(form.levels)] if form.coding in _CODINGS else []
    if form.structure in _STRUCTURES:
        words.insert(0, f"{_STRUCTURES[form.structure]} {form.density:.0%}")
    return ", ".join(words)
