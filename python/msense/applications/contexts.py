"""Recognising the context first, and then the class within it, as cDeepArch does."""

from dataclasses import KW_ONLY, replace
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.model_selection import GroupShuffleSplit
from sklearn.utils import column_or_1d

from msense.applications.decomposition import Decomposition, Networks
from msense.applications.designs import WIDTHS, Design, widest
from msense.applications.routing import route
from msense.arrays import as_floats
from msense.classifiers.whole_model import WholeModelClassifier
from msense.compress.budget import Budget
from msense.settings import RandomState, parameters, positive, seed_from
from msense.targets import TargetLike, find
from msense.targets.device import read_processor

# What the search tries, one setting after the other.
CHOICES: dict[str, list[Any]] = {
    "pooling": ["max", "average", ("max", "max", "average"), ("max", "average", "average")],
    "activation": ["relu", "elu", "tanh", ("elu", "relu", "relu"), ("relu", "relu", "elu")],
}

_HELD_OUT = 0.2
_SEARCH_SHARE = 1 / 3  # of the epochs


@parameters
class ContextClassifier(WholeModelClassifier):
    """A network that tells the context, and one for each context, of which only that one runs.

    An example is a row of features, time x channels, or height x width x channels. With a budget,
    the networks are the widest with which one decision keeps it on `target`.

    After `fit`, `selector_` and `experts_` are the networks, `design_` is theirs, and `operations_`
    counts one decision. `costs_` has what was measured against a budget, and `search_` the designs
    that were tried, with their accuracy on a fifth of the examples that was held out.

    Args:
        design: None for `Design()`. Its width counts only where there is no budget.
        search: try the poolings and then the activations of `CHOICES`, in shorter trainings.
        max_bytes, max_ram: of the whole model, and of the memory that it works in.
        max_latency_ms, max_energy_mj: by a clock on the CPU, or by counts under emulation.
        max_operations: as `Design.operations` counts them.
        int8: quantise each network.
    """

    design: Design | None = None
    _: KW_ONLY
    search: bool = False
    target: TargetLike = "cpu"
    max_bytes: float | None = None
    max_ram: float | None = None
    max_latency_ms: float | None = None
    max_energy_mj: float | None = None
    max_operations: float | None = None
    int8: bool = False
    epochs: int = 30
    random_state: RandomState = 0

    def fit(self, X: Any, y: Any, contexts: Any = None, groups: Any = None) -> Self:
        """`contexts` has that of each example. The search holds out whole `groups`."""
        if contexts is None:
            raise ValueError("fit needs contexts, with the context of each example")
        X, y, contexts = as_floats(X, "X"), column_or_1d(y), column_or_1d(contexts)
        if not len(X) == len(y) == len(contexts):
            raise ValueError(
                f"X, y and contexts have {len(X)}, {len(y)} and {len(contexts)} examples"
            )
        if pd.isna(contexts).any() or len(np.unique(contexts)) < 2:
            raise ValueError("contexts must hold two different ones or more, and none missing")
        task = Decomposition(X, y, contexts, self.int8, seed_from(self.random_state))
        budget = self._budget(X[:1])

        design = self._sized(self.design or Design(), task, budget)
        self.search_ = None
        self.costs_: dict[str, Any] | None = None
        if self.search:
            design = self._sized(self._searched(design, task, groups), task, budget)
        self.design_, networks = self._trained(design, task, budget)
        self.selector_, self.experts_ = networks
        self.operations_ = task.operations(self.design_)
        self.model_ = route(*networks)
        return self

    def _budget(self, example: Any) -> Budget | None:
        target, times = find(self.target), []
        if self.max_latency_ms is not None:
            times.append(positive("max_latency_ms", self.max_latency_ms))
        if self.max_energy_mj is not None:
            if not target.processor:
                raise ValueError(
                    "max_energy_mj needs a target whose power is known; give max_latency_ms"
                )
            # A processor draws one power, so a limit on energy is one on time.
            watts = read_processor(target.processor).active_mw / 1000
            times.append(positive("max_energy_mj", self.max_energy_mj) / watts)
        if (self.max_bytes, self.max_ram, target.ram) == (None,) * 3 and not times:
            return None
        return Budget.of(
            self.target,
            example,
            max_bytes=self.max_bytes,
            max_ram=self.max_ram,
            max_latency_ms=min(times, default=None),
        )

    def _sized(self, design: Design, task: Decomposition, budget: Budget | None) -> Design:
        most = self.max_operations
        if budget is None and most is None:
            return design
        problems = []

        def operations(width: int) -> int:
            return task.operations(replace(design, width=width))

        def used(width: int) -> float:
            share = 0 if most is None else operations(width) / positive("max_operations", most)
            if budget is None or share > 1:
                problems.append(f"it takes {operations(width):,} operations")
                return share
            sketch = task.sketch(replace(design, width=width))
            costs = budget.measure(route(*sketch), task.costliest(sketch))
            if not costs["fits"]:
                problems.append(budget.excess(costs))
            # A board's own limits tell no share, so those double or halve the operations.
            return max(share, budget.overrun(costs) or 0.5, 2 if costs["refusal"] else 0)

        if (width := widest(operations, used)) is None:
            raise ValueError(f"nothing fits, not even a width of {WIDTHS[0]}: {problems[-1]}")
        return replace(design, width=width)

    def _searched(self, design: Design, task: Decomposition, groups: Any) -> Design:
        names = np.arange(len(task.y)) if groups is None else groups
        splitter = GroupShuffleSplit(1, test_size=_HELD_OUT, random_state=task.seed)
        kept, held = next(splitter.split(task.y, groups=names))
        rest, epochs = task.part(kept), max(round(self.epochs * _SEARCH_SHARE), 1)
        if len(np.unique(rest.contexts)) < 2:
            raise ValueError("the search has only one context left once it holds groups out")
        scores: dict[Design, float] = {}
        for setting, choices in CHOICES.items():
            for candidate in [replace(design, **{setting: choice}) for choice in choices]:
                if candidate not in scores:
                    predicted = route(*rest.train(candidate, epochs)).predict(task.X[held])
                    scores[candidate] = float(np.mean(predicted == task.y[held]))
            design = max(scores, key=scores.__getitem__)
        self.search_ = pd.DataFrame([vars(each) | {"accuracy": s} for each, s in scores.items()])
        return design

    def _trained(
        self, design: Design, task: Decomposition, budget: Budget | None
    ) -> tuple[Design, Networks]:
        """Counts depend a little on the weights, so the trained networks are checked again.

        A clock is not: its noise would throw good networks away.
        """
        while True:
            networks = task.train(design, self.epochs)
            if budget is None:
                return design, networks
            self.costs_ = costs = budget.measure(route(*networks), task.costliest(networks))
            if costs["fits"] or costs["latency_kind"] == "measured":
                return design, networks
            if design.width == WIDTHS[0]:
                raise ValueError(f"nothing fits once it is trained: {budget.excess(costs)}")
            design = replace(design, width=design.width - WIDTHS.step)
