"""Fitting a model to a budget."""

from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.base import clone
from sklearn.model_selection import GroupShuffleSplit

from msense.building.examples import class_numbers, classes_of, run_with_owners
from msense.building.parts import checked, front_end_of
from msense.compress.applying import fit_config
from msense.compress.budget import Budget
from msense.compress.candidates import candidates_for
from msense.compress.recipes import Lessons
from msense.compress.report import Search
from msense.conversion import convert
from msense.data import Dataset
from msense.display.progress import step
from msense.model import Model
from msense.targets import TargetLike

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_HELD_OUT = 0.25
_NO_ACCURACY = (
    "The model may have been trained on those, so no accuracy is given, and the choice is by "
    "agreement with it. For accuracies give its pipeline, or say that the examples are unseen."
)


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
    return kept, held, f"Candidates are judged on {len(held)} held-out examples, {whence}."


def _judge(
    model: Model, original: Model, X: Any, numbers: NDArray[np.intp] | None
) -> dict[str, float]:
    """Conviction is the chance that it picks the original's class, by its own probabilities."""
    scores, owners = run_with_owners(model, X)
    wanted = run_with_owners(original, X)[0].argmax(axis=1)
    picked = scores.argmax(axis=1)
    chances = (
        scores[np.arange(len(scores)), wanted] if model.output().probabilities else picked == wanted
    )
    marks = {"agreement": float(np.mean(picked == wanted)), "conviction": float(np.mean(chances))}
    if numbers is not None:
        marks["accuracy"] = float(np.mean(picked == numbers[owners]))
    return marks


def _model_from(source: Any, X: Any, y: Any) -> Model:
    return convert(clone(source).fit(X, y)) if hasattr(source, "fit") else checked(source)


def _nothing_fits(search: Search, model: Model, budget: Budget) -> BudgetError:
    closest = min(
        search.rows, key=lambda row: (budget.overrun(row), row["working_bytes"], row["model_bytes"])
    )
    message = f"nothing fits. The closest is {closest['method']}: {budget.excess(closest)}"
    front_end = front_end_of(model)
    if front_end.stages and not (alone := budget.measure(front_end))["fits"]:
        message += f". The front end, which is not compressed, is too much: {budget.excess(alone)}"
    return BudgetError(message, search)


def shrink(
    model: Any,
    X: Any,
    y: Any = None,
    groups: Any = None,
    *,
    max_bytes: int | None = None,
    max_ram: int | None = None,
    max_latency_ms: float | None = None,
    target: TargetLike = "cpu",
    unseen: bool = False,
    n_jobs: int | None = -1,
    show_progress: bool = True,
    **training: Any,
) -> ShrunkModel:
    """The most accurate compressed model within the budget, or `BudgetError` if there is none.

    Each combination of methods is cut just enough to fit, retrained on three quarters of the
    groups and judged on the others. The winner is then made again from all examples. A model that
    fits as it is comes back as it is.

    Args:
        model: a `Model`; or a pipeline or estimator, of which copies are fitted.
        X, y, groups: examples as the model takes them, their labels and whom they came from; or
            a `Dataset` alone.
        max_bytes: of the whole model, front end included.
        max_ram, max_latency_ms: for the longest example, on the target. Its own limits hold too.
        unseen: says that a `Model` was not trained on these examples. Otherwise it would score too
            well on them, so candidates are judged only by their agreement with it.
        training: as for the single methods.
    """
    if isinstance(X, Dataset):
        X, y, groups = X.X, X.y, X.recordings if X.groups is None else X.groups
    y = np.asarray(y)
    if y.shape != (len(X),):
        raise ValueError(f"y must have a label for each of {len(X)} examples, not {y.shape}")
    kept, held, note = _hold_out(len(X), groups, fit_config(0, training).seed)
    source, model = model, _model_from(model, _some(X, kept), y[kept])
    numbers = class_numbers(classes_of(model), y, len(X))
    lengths = [len(getattr(clip, "samples", clip)) for clip in _some(X, range(len(X)))]
    limits = {"max_bytes": max_bytes, "max_ram": max_ram, "max_latency_ms": max_latency_ms}
    budget = Budget.of(target, _some(X, [np.argmax(lengths)]), **limits)

    lessons = Lessons(_some(X, kept), y[kept], training)
    rows = {
        candidate: {
            "method": candidate.recipe.name(candidate.left),
            "stored_bytes": len(candidate.model.to_bytes(huffman=True)),
            "chosen": False,
            **budget.measure(candidate.model),
        }
        for candidate in candidates_for(model, budget, lessons, n_jobs, show_progress)
    }
    is_fair = unseen or source is not model
    for candidate, row in rows.items():
        if candidate.is_trained:
            row |= _judge(
                candidate.model, model, _some(X, held), numbers[held] if is_fair else None
            )
    search = Search([*rows.values()], budget.limits, [note] if is_fair else [note, _NO_ACCURACY])
    eligible = [c for c, row in rows.items() if row["fits"] and c.is_trained]
    if not eligible:
        raise _nothing_fits(search, model, budget)

    winner = max(eligible, key=lambda c: (rows[c][search.merit], rows[c]["conviction"]))
    rows[winner]["chosen"] = True
    with step(f"Making {rows[winner]['method']} from all examples", shown=show_progress):
        final = winner.recipe.make(_model_from(source, X, y), winner.left, Lessons(X, y, training))
    kept_model = final if budget.fits(final) else winner.model
    result = ShrunkModel(kept_model.handle, takes_rows=model.takes_rows)
    result.search = search
    return result
