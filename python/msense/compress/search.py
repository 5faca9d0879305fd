"""Fitting a model to a budget."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from numpy.typing import NDArray
from sklearn.model_selection import GroupShuffleSplit

from msense.compress.budget import Budget
from msense.compress.methods import huffman
from msense.compress.parts import checked, class_numbers, fit_config, run_with_owners
from msense.compress.recipes import Lessons, Recipe, recipes_for
from msense.compress.report import Search
from msense.data import Dataset
from msense.model import Model
from msense.study.progress import step
from msense.targets import TargetLike

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_HELD_OUT = 0.25
_LEAST_LEFT, _MOST_LEFT = 0.002, 0.95
_HALVINGS = 8
_ATTEMPTS, _TIGHTENING = 3, 0.9


class BudgetError(ValueError):
    """Nothing fits. `search` has all that was tried."""

    def __init__(self, message: str, search: Search) -> None:
        super().__init__(message, search)
        self.search = search

    def __str__(self) -> str:
        return str(self.args[0])


class ShrunkModel(Model):
    """A model like any other, with the `search` that found it."""

    search: Search

    @property
    def table(self) -> pd.DataFrame:
        return self.search.table

    def plot(self) -> "Figure":
        return self.search.plot()


@dataclass
class _Candidate:
    recipe: Recipe
    left: float
    model: Model
    is_trained: bool = False


def _some(X: Any, chosen: Any) -> Any:
    return np.asarray(X)[chosen] if hasattr(X, "__array__") else [X[index] for index in chosen]


def _hold_out(count: int, groups: Any, seed: int) -> tuple[NDArray[np.intp], NDArray[np.intp], str]:
    names = np.arange(count) if groups is None else np.asarray(groups)
    if names.shape != (count,) or len(np.unique(names)) < 2:
        raise ValueError("X needs two examples or more, and groups, if given, two and one for each")
    kept, held = next(
        GroupShuffleSplit(1, test_size=_HELD_OUT, random_state=seed).split(names, groups=names)
    )
    whence = (
        "drawn at random, since there are no groups"
        if groups is None
        else f"from {len(np.unique(names[held]))} of the {len(np.unique(names))} groups"
    )
    return kept, held, f"Accuracy is measured on {len(held)} held-out examples, {whence}."


def _sketch(recipe: Recipe, model: Model, budget: Budget, few: Lessons) -> _Candidate | None:
    """With the most left that fits, or else the least. Size and time need no real training."""
    try:
        best = _Candidate(recipe, _LEAST_LEFT, recipe.make(model, _LEAST_LEFT, few))
    except ValueError:  # the model has no stage that this suits
        return None
    if recipe.cut is None or not budget.fits(best.model):
        return best
    too_much = _MOST_LEFT
    for _ in range(_HALVINGS):
        left = (best.left * too_much) ** 0.5
        sketch = recipe.make(model, left, few)
        if budget.fits(sketch):
            best = _Candidate(recipe, left, sketch)
        else:
            too_much = left
    return best


def _train(candidate: _Candidate, model: Model, budget: Budget, lessons: Lessons) -> _Candidate:
    """Training can move the size a little, so what then overruns is cut further."""
    recipe, left = candidate.recipe, candidate.left
    trained = recipe.make(model, left, lessons)
    for _ in range(_ATTEMPTS if recipe.cut else 0):
        if trained.nbytes <= budget.limits.get("model_bytes", trained.nbytes):
            break
        left *= _TIGHTENING
        trained = recipe.make(model, left, lessons)
    return _Candidate(recipe, left, trained, is_trained=True)


def _judge(model: Model, original: Model, X: Any, numbers: NDArray[np.intp]) -> dict[str, float]:
    """Agreement is the chance that it picks the original's class, by its own probabilities."""
    scores, owners = run_with_owners(model, X)
    wanted = run_with_owners(original, X)[0].argmax(axis=1)
    picked = scores.argmax(axis=1)
    chances = (
        scores[np.arange(len(scores)), wanted] if model.output().probabilities else picked == wanted
    )
    return {
        "accuracy": float(np.mean(picked == numbers[owners])),
        "agreement": float(np.mean(chances)),
    }


def shrink(
    model: Model,
    X: Any,
    y: Any = None,
    groups: Any = None,
    *,
    max_bytes: int | None = None,
    max_ram: int | None = None,
    max_latency_ms: float | None = None,
    target: TargetLike = "cpu",
    n_jobs: int | None = -1,
    show_progress: bool = True,
    **training: Any,
) -> ShrunkModel:
    """The most accurate compressed model within the budget, or `BudgetError` if there is none.

    Each combination of methods is cut just enough to fit, retrained on three quarters of the
    groups and judged on the others. The winner is then made again from all examples. A model that
    fits as it is comes back as it is.

    Args:
        X, y, groups: examples as the model takes them, their labels and whom they came from; or
            a `Dataset` alone.
        max_bytes: of the whole model, front end included.
        max_ram, max_latency_ms: for the longest example, on the target. Its own limits hold too.
        training: as for the single methods.
    """
    if isinstance(X, Dataset):
        X, y, groups = X.X, X.y, X.recordings if X.groups is None else X.groups
    numbers = class_numbers(checked(model, X), y, len(X))
    y = np.asarray(y)
    kept, held, note = _hold_out(len(X), groups, fit_config(0, training).seed)
    longest = int(
        np.argmax([len(getattr(clip, "samples", clip)) for clip in _some(X, range(len(X)))])
    )
    limits = {"max_bytes": max_bytes, "max_ram": max_ram, "max_latency_ms": max_latency_ms}
    budget = Budget.of(target, _some(X, [longest]), **limits)
    held_out = _some(X, held), numbers[held]

    original, *recipes = recipes_for(model)
    candidates = [_Candidate(original, 1, model, is_trained=True)]
    if not budget.fits(model):
        few = Lessons(_some(X, kept[:2]), None, {"epochs": 1, "learning_rate": 1e-6})
        lessons = Lessons(_some(X, kept), y[kept], training)
        with step("Sizing the candidates", len(recipes), shown=show_progress) as advance:
            sketches = [(_sketch(recipe, model, budget, few), advance())[0] for recipe in recipes]
        distinct = {s.model.to_bytes(): s for s in sketches if s and s.model.nbytes != model.nbytes}
        fitting = [sketch for sketch in distinct.values() if budget.fits(sketch.model)]
        jobs = (delayed(_train)(sketch, model, budget, lessons) for sketch in fitting)
        with step(
            f"Training the {len(fitting)} that fit", len(fitting), shown=show_progress
        ) as advance:
            for trained in Parallel(n_jobs, prefer="threads", return_as="generator")(jobs):
                candidates.append(trained)
                advance()
        candidates += [sketch for sketch in distinct.values() if sketch not in fitting]

    rows = [
        {
            "method": "original" if c is candidates[0] else c.recipe.name(c.left),
            "stored_bytes": len(huffman(c.model)),
            "chosen": False,
            **budget.measure(c.model),
            **(_judge(c.model, model, *held_out) if c.is_trained else {}),
        }
        for c in candidates
    ]
    caution = (
        "If the original was trained on those, all figures flatter; the ranking is what counts."
    )
    search = Search(rows, budget.limits, [note, caution])
    eligible = [
        pair
        for pair in zip(rows, candidates, strict=True)
        if pair[0]["fits"] and pair[1].is_trained
    ]
    if not eligible:
        closest = min(
            rows, key=lambda row: (budget.overrun(row), row["working_bytes"], row["model_bytes"])
        )
        raise BudgetError(
            f"nothing fits. The closest is {closest['method']}: {budget.excess(closest)}", search
        )

    row, winner = max(eligible, key=lambda pair: (pair[0]["accuracy"], pair[0]["agreement"]))
    row["chosen"] = True
    with step(f"Training {row['method']} on all examples", shown=show_progress and len(rows) > 1):
        final = winner.recipe.make(model, winner.left, Lessons(X, y, training))
    result = ShrunkModel(
        (final if budget.fits(final) else winner.model).handle, takes_rows=model.takes_rows
    )
    result.search = search
    return result
