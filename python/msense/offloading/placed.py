"""The calls that place a model's stages."""

from collections.abc import Mapping, Sequence
from typing import Any, TypeVar

from msense import _native as native
from msense.building.parts import checked, stages_of
from msense.model import LONGEST_CLIP_IN_LITTLE_RAM, Model
from msense.offloading import opencl
from msense.offloading.places import Share, Split, on_target
from msense.offloading.session import Place, PlacedEngine, Policy
from msense.settings import positive, whole
from msense.targets import TargetLike

T = TypeVar("T")


class PlacedModel(Model):
    """A model whose stages run in several places. Its workers end with `close`, or with it."""

    def __init__(
        self, handle: Any, places: Sequence[Place], fallback: bool, deadline: float | None
    ) -> None:
        if not places:
            raise ValueError("the model has no stages to place")
        self._split = Split(tuple(places))
        self._policy = Policy(
            fallback, None if deadline is None else positive("deadline", deadline)
        )
        super().__init__(handle, str(self._split), PlacedEngine(self._split, handle, self._policy))
        if any(target.ram is not None for target in self._split.targets()):
            self._longest_clip = LONGEST_CLIP_IN_LITTLE_RAM

    @property
    def fallbacks(self) -> list[str]:
        """Why work was finished on the CPU, once for each time that it was."""
        return list(self._policy.failures)

    def windowed(self, seconds: float, hop: float | None = None) -> "PlacedModel":
        """The windows are cut on the CPU, and the other stages stay where they are."""
        handle = Model(self.handle).windowed(seconds, hop).handle
        places = (on_target("cpu"), *self._split.places)
        model = PlacedModel(handle, places, self._policy.fallback, self._policy.deadline)
        model._policy.failures = self._policy.failures
        return model

    def stepwise(self) -> Model:
        raise ValueError("stepwise() changes the stages, so call it before placing them")

    def __reduce__(self) -> tuple[Any, ...]:
        settings = self._split.places, self._policy.fallback, self._policy.deadline
        return _restore, (self.to_bytes(), *settings)


def _restore(data: bytes, *settings: Any) -> PlacedModel:
    return PlacedModel(Model.from_bytes(data).handle, *settings)


def stage_number(model: Model, name: str, stage: int | str) -> int:
    """From a number, or from the name of a kind, which stands for the first stage of that kind."""
    kinds = [each.kind for each in checked(model).stages]
    if stage in kinds:
        return kinds.index(str(stage))
    if isinstance(stage, str) or whole(name, stage) >= len(kinds):
        listed = ", ".join(f"{number} ({kind})" for number, kind in enumerate(kinds))
        raise ValueError(f"{name}: the model has no stage {stage!r}, only {listed}")
    return int(stage)


def for_each_stage(model: Model, name: str, starts: Mapping[Any, T], default: T) -> list[T]:
    """From what holds from some stages on. The `default` holds before the first of them."""
    if not isinstance(starts, Mapping):
        raise ValueError(f"{name} must be a dict whose keys are stages, by number or by kind")
    numbered = {stage_number(model, name, stage): value for stage, value in starts.items()}
    if len(numbered) < len(starts):
        raise ValueError(f"{name} names one stage twice")
    values = [default] * len(model.stages)
    for first in sorted(numbered):
        values[first:] = [numbered[first]] * (len(values) - first)
    return values


def after_windows(model: Model) -> int:
    """The first stage that comes after every one that cuts windows."""
    cutter = "apart" if model.takes_rows else "windows"
    return max(stages_of(model, cutter), default=-1) + 1


def checked_place(model: Model, target: TargetLike, stages: range) -> Place:
    place = on_target(target)
    if place.target.name == "opencl":
        opencl.require_stages(model.handle, stages)
    return place


def _places(model: Model, targets: Sequence[TargetLike]) -> list[Place]:
    """From a target for each stage."""
    return [checked_place(model, target, range(i, i + 1)) for i, target in enumerate(targets)]


def split(
    model: Model,
    targets: Mapping[Any, TargetLike],
    *,
    fallback: bool = False,
    deadline: float | None = None,
) -> PlacedModel:
    """The model with its stages on several targets, as in `{0: "hexagon", "dense": "cpu"}`.

    Args:
        targets: for a stage's number or kind, where it and the stages after it run. Any stages
            before the first one named run on the CPU.
        fallback: whether to finish on the CPU, with a `FallbackWarning`, when a worker fails.
            Otherwise the call raises `WorkerError`.
        deadline: the seconds that a worker may take for one step.
    """
    places = _places(model, for_each_stage(model, "targets", targets, "cpu"))
    return PlacedModel(model.handle, places, fallback, deadline)


def share(
    model: Model,
    weights: Mapping[str, float],
    start: int | str | None = None,
    *,
    fallback: bool = False,
    deadline: float | None = None,
) -> PlacedModel:
    """The model with its inferences dealt to targets, as in `{"cpu": 0.7, "ssh://host": 0.3}`.

    The stages before `start` run on the CPU; by default they are those that cut sliding windows.
    An inference is a row if the other stages are all rowwise, and otherwise a window or a clip.
    `fallback` and `deadline` are as for `split`.
    """
    count = len(checked(model).stages)
    first = after_windows(model) if start is None else stage_number(model, "start", start)
    used = {name: positive(f"weights[{name!r}]", w) for name, w in weights.items() if w != 0}
    if not used:
        raise ValueError("weights must give some target a share")
    members = tuple(checked_place(model, target, range(first, count)) for target in used)
    places = [on_target("cpu")] * first + [Share(members, (*used.values(),))] * (count - first)
    return PlacedModel(model.handle, places, fallback, deadline)


def share_classes(
    model: Model,
    counts: Mapping[str, int],
    *,
    fallback: bool = False,
    deadline: float | None = None,
) -> PlacedModel:
    """The model with its classes' GMMs dealt to targets in order, as in `{"cpu": 3, "opencl": 2}`.

    The other stages run on the CPU. `fallback` and `deadline` are as for `split`.
    """
    bank = stage_number(model, "model", "gmm")
    used = {name: whole(f"counts[{name!r}]", n) for name, n in counts.items() if n != 0}
    divided = Model(native.divide_mixtures(model.handle, bank, list(used.values())))
    kinds = [stage.kind for stage in divided.stages]
    each = 2 if kinds[bank + 1 : bank + 2] == ["total"] else 1
    places: list[Place] = [on_target("cpu")] * len(kinds)
    for first, target in zip(range(bank, len(kinds), each), used, strict=False):
        stages = range(first, first + each)
        places[first : first + each] = [checked_place(divided, target, stages)] * each
    return PlacedModel(divided.handle, places, fallback, deadline)


def cut(model: Model, stage: int | str) -> tuple[Model, Model]:
    """The stages before that one, and the rest, as two models to save, export or run apart.

    The second takes what the first gives, with each sliding window as a clip. Only one value can
    pass between them; `split` cuts anywhere.
    """
    first = stage_number(model, "stage", stage)
    if first == 0:
        raise ValueError("stage: a cut before the first stage leaves nothing ahead of it")
    head, tail = (
        Model(native.cut_model(model.handle, *ends))
        for ends in [(0, first), (first, len(model.stages))]
    )
    if len(head.outputs) > 1 or tail.outputs.keys() != model.outputs.keys():
        raise ValueError(f"the model has an output before stage {first}; split() cuts anywhere")
    return head, tail


def dealt(
    model: Model,
    placements: Sequence[Sequence[TargetLike]],
    weights: Sequence[float],
    fallback: bool,
    deadline: float | None,
) -> PlacedModel:
    """The model with its inferences dealt to placements, each of which has a target for each stage.

    Up to its sliding windows, the first placement holds for all of them.
    """
    routes = [_places(model, targets) for targets in placements]
    first, count = after_windows(model), len(model.stages)
    if len(routes) == 1 or first == count:
        return PlacedModel(model.handle, routes[0], fallback, deadline)
    try:
        native.cut_model(model.handle, first, count)
    except ValueError:  # more than one stream of windows goes on, so whole clips are dealt
        first = 0
    rest = Share(tuple(Split(tuple(route[first:])) for route in routes), tuple(weights))
    return PlacedModel(
        model.handle, routes[0][:first] + [rest] * (count - first), fallback, deadline
    )
