"""The combinations of methods that `shrink` tries: a way to cut a model, then one to code it."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from msense.building.parts import WEIGHTED, has
from msense.compress import methods
from msense.compress.applying import is_svm
from msense.compress.distillation import distill
from msense.model import Model

_WIDEST_STUDENT = 256


@dataclass(frozen=True)
class Lessons:
    X: Any
    y: Any
    training: dict[str, Any]

    def teach(self, method: Callable[..., Model], model: Model, **amounts: Any) -> Model:
        retrains = method is distill or not is_svm(model)
        return method(model, self.X, self.y, **amounts, **(self.training if retrains else {}))


Cut = Callable[[Model, float, Lessons], Model]  # leaves that share of something


def _student_units(left: float) -> int:
    return max(round(left * _WIDEST_STUDENT), 1)


def _pruning(structure: str) -> Cut:
    return lambda model, left, lessons: lessons.teach(
        methods.prune, model, structure=structure, sparsity=1 - left
    )


def _dropping(structure: str) -> Cut:
    return lambda model, left, lessons: methods.prune(
        model, lessons.X, structure=structure, sparsity=1 - left
    )


def _both(first: str, second: str) -> Cut:
    return lambda model, left, lessons: _CUTS[second](
        _CUTS[first](model, left ** (1 / 3), lessons), left ** (2 / 3), lessons
    )


_CUTS: dict[str, Cut] = {
    **{name: _pruning(name) for name in ("units", "blocks", "weights")},
    **{name: _dropping(name) for name in ("vectors", "components", "trees", "nodes")},
    "units and blocks": _both("units", "blocks"),
    "nodes and trees": _both("nodes", "trees"),
    "low rank": lambda model, left, lessons: lessons.teach(methods.factorize, model, share=left),
    "hashed": lambda model, left, lessons: lessons.teach(methods.hash_weights, model, share=left),
    "student": lambda model, left, lessons: lessons.teach(
        distill, model, student=[_student_units(left)]
    ),
}

_CODES: dict[str, Callable[[Model, Lessons], Model]] = {
    "float32": lambda model, lessons: model,
    "float16": lambda model, lessons: methods.quantize(model, bits=16),
    "8 bits": lambda model, lessons: methods.quantize(model, lessons.X),
    "4 bits": lambda model, lessons: lessons.teach(methods.quantize, model, bits=4),
    "2 bits": lambda model, lessons: lessons.teach(methods.quantize, model, bits=2),
    "16 clusters": lambda model, lessons: lessons.teach(methods.cluster, model),
    "binary": lambda model, lessons: methods.quantize(lessons.teach(methods.binarize, model)),
    "XNOR": lambda model, lessons: methods.quantize(
        lessons.teach(methods.binarize, model, xnor=True), lessons.X
    ),
    "stacked filters, 8 bits": lambda model, lessons: methods.quantize(
        lessons.teach(methods.stack_filters, model), lessons.X
    ),
}


@dataclass(frozen=True)
class Recipe:
    cut: str | None
    code: str

    def name(self, left: float) -> str:
        if self.cut is None:
            return "original" if self.code == "float32" else self.code
        if self.cut == "student":
            return f"student of {_student_units(left)}, {self.code}"
        return f"{self.cut} at {left:.1%}, {self.code}"

    def make(self, model: Model, left: float, lessons: Lessons) -> Model:
        cut = _CUTS[self.cut](model, left, lessons) if self.cut else model
        return _CODES[self.code](cut, lessons)


def recipes_for(model: Model) -> list[Recipe]:
    """The model as it is comes first."""
    codes: dict[str | None, list[str]] = {None: ["float32"], "student": ["float32", "8 bits"]}
    if has(model, "svm"):
        codes[None] += ["float16", "8 bits", "4 bits", "16 clusters"]
        codes["vectors"] = ["float32", "8 bits", "4 bits"]
    elif has(model, "forest"):
        codes[None] += ["8 bits"]
        codes |= {cut: ["float32", "8 bits"] for cut in ("trees", "nodes", "nodes and trees")}
    elif has(model, "gmm"):
        codes["components"] = ["float32"]
    elif is_svm(model):  # a linear one
        codes[None] += ["float16", "8 bits"]
    elif has(model, *WEIGHTED):
        codes[None] = list(_CODES)
        codes |= {
            "units": ["float32", "8 bits", "4 bits"],
            "blocks": ["float32", "8 bits", "4 bits"],
            "weights": ["8 bits", "16 clusters"],
            "units and blocks": ["4 bits"],
            "low rank": ["8 bits"],
            "hashed": ["float32"],
        }
    return [Recipe(cut, code) for cut, names in codes.items() for code in names]
