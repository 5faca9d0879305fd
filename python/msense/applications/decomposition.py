"""Examples whose classes fall into contexts, and the networks that a design gives them."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from msense import compress
from msense.applications.designs import Design, as_image
from msense.applications.routing import route
from msense.arrays import Floats
from msense.model import Model
from msense.networks import NetworkClassifier

Networks = tuple[Model, dict[Any, Any]]  # the selector and the experts, as `route` takes them


@dataclass(frozen=True)
class Decomposition:
    X: Floats
    y: NDArray[Any]
    contexts: NDArray[Any]
    int8: bool
    seed: int

    def part(self, examples: NDArray[Any]) -> "Decomposition":
        return replace(
            self, X=self.X[examples], y=self.y[examples], contexts=self.contexts[examples]
        )

    @cached_property
    def _pairs(self) -> pd.DataFrame:
        """The first example of each class in each context."""
        return pd.DataFrame({"context": self.contexts, "class": self.y}).drop_duplicates()

    @cached_property
    def _class_counts(self) -> pd.Series:
        return self._pairs["context"].value_counts()

    def operations(self, design: Design) -> int:
        """Of the selector and the largest expert."""
        outputs = len(self._class_counts), int(self._class_counts.max())
        return sum(design.operations(self.X.shape[1:], count) for count in outputs if count > 1)

    def _network(self, design: Design, y: NDArray[Any], epochs: int) -> Any:
        """Where there is one class, its label does instead."""
        if len(np.unique(y)) == 1:
            return y[0]
        shape = self.X.shape[1:]
        network = NetworkClassifier(design.layers(shape), epochs=epochs, random_state=self.seed)
        model = network.fit(self.X.reshape(-1, *as_image(shape)), y).model_
        return compress.quantize(model, self.X) if self.int8 else model

    def train(self, design: Design, epochs: int) -> Networks:
        parts = {name: self.part(self.contexts == name) for name in self._class_counts.index}
        experts = {name: own._network(design, own.y, epochs) for name, own in parts.items()}
        return self._network(design, self.contexts, epochs), experts

    def sketch(self, design: Design) -> Networks:
        """Networks that cost what trained ones do, and take no time to make."""
        return self.part(self._pairs.index.to_numpy()).train(design, 1)

    def costliest(self, networks: Networks) -> Model:
        """Their model, with two experts swapped so that the first example takes the largest."""
        selector, experts = networks
        chosen, largest = selector.predict(self.X[:1]).item(), self._class_counts.idxmax()
        return route(selector, experts | {chosen: experts[largest], largest: experts[chosen]})
