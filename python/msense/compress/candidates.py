"""Each recipe, cut just enough to fit a budget, and trained."""

from dataclasses import dataclass

from joblib import Parallel, delayed

from msense.compress.budget import Budget
from msense.compress.recipes import Lessons, Recipe, recipes_for
from msense.display.progress import step
from msense.model import Model

_LEAST_LEFT, _MOST_LEFT = 0.002, 0.95
_HALVINGS = 8
_ATTEMPTS, _TIGHTENING = 3, 0.9


@dataclass(frozen=True, eq=False)
class Candidate:
    recipe: Recipe
    left: float  # the share that its cut leaves
    model: Model
    is_trained: bool = False


def _sketch(recipe: Recipe, model: Model, budget: Budget, few: Lessons) -> Candidate | None:
    """With the most left that fits, or else the least. Size and time need no real training."""
    try:
        best = Candidate(recipe, _LEAST_LEFT, recipe.make(model, _LEAST_LEFT, few))
    except ValueError:  # the model has no stage that this suits
        return None
    if recipe.cut is None or not budget.fits(best.model):
        return best
    too_much = _MOST_LEFT
    for _ in range(_HALVINGS):
        left = (best.left * too_much) ** 0.5
        sketch = recipe.make(model, left, few)
        if budget.fits(sketch, surely=True):
            best = Candidate(recipe, left, sketch)
        else:
            too_much = left
    return best


def _train(sketch: Candidate, model: Model, budget: Budget, lessons: Lessons) -> Candidate:
    """Training can move the size a little, so what then overruns is cut further."""
    recipe, left = sketch.recipe, sketch.left
    trained = recipe.make(model, left, lessons)
    for _ in range(_ATTEMPTS if recipe.cut else 0):
        if trained.nbytes <= budget.limits.get("model_bytes", trained.nbytes):
            break
        left *= _TIGHTENING
        trained = recipe.make(model, left, lessons)
    return Candidate(recipe, left, trained, is_trained=True)


def candidates_for(
    model: Model, budget: Budget, lessons: Lessons, n_jobs: int | None, shown: bool
) -> list[Candidate]:
    """The model itself and, unless it fits, all that does, and then the sketches of what cannot."""
    as_it_is, *recipes = recipes_for(model)
    found = [Candidate(as_it_is, 1, model, is_trained=True)]
    if budget.fits(model):
        return found
    few = Lessons(lessons.X[:2], None, {"epochs": 1, "learning_rate": 1e-6})
    sketches: dict[bytes, Candidate] = {}  # methods that do not pay leave some alike
    with step("Sizing the candidates", len(recipes), shown=shown) as advance:
        for recipe in recipes:
            sketch = _sketch(recipe, model, budget, few)
            if sketch and sketch.model.nbytes != model.nbytes:
                sketches.setdefault(sketch.model.to_bytes(), sketch)
            advance()
    fitting = [sketch for sketch in sketches.values() if budget.fits(sketch.model)]
    jobs = (delayed(_train)(sketch, model, budget, lessons) for sketch in fitting)
    with step(f"Training the {len(fitting)} that fit", len(fitting), shown=shown) as advance:
        for trained in Parallel(n_jobs, prefer="threads", return_as="generator")(jobs):
            found.append(trained)
            advance()
    return found + [sketch for sketch in sketches.values() if sketch not in fitting]
