"""The settings of an `OpenWorldClassifier`, and the embedding and the learner that they make."""

from dataclasses import KW_ONLY
from typing import Any

import numpy as np
from numpy.typing import NDArray

from msense import _native as native
from msense.arrays import Floats
from msense.classifiers import DNNClassifier
from msense.model import Model
from msense.open_world import embedding, naming
from msense.open_world.clusters import METRICS
from msense.open_world.learner import Learner
from msense.open_world.retraining import FixedRepresentation, Retraining
from msense.settings import choose, configure, one_of, parameters, positive, whole, zero_for_none

# With fewer features, directions alone tell too little apart.
_LEAST_FOR_POLAR = 64

_PASSED_ON = ("cover", "average", "link", "radius", "join")


@parameters
class OpenWorldSettings:
    """docs/open-world.md has the methods.

    Args:
        method: "evm" for the Extreme Value Machine, which runs on a device. "openmax" and
            "threshold" reject by the probabilities of a `network`, which is a `DNNClassifier`.
        false_rejection: the share of new people's rows of known classes that may be called unknown.
        unfamiliar_share: the share of them that counts as unfamiliar; at least `false_rejection`.
        scaling: "whiten" (with that `shrinkage`, down to `dimensions`), "standardize" or "none".
        metric: "euclidean", "cosine", or "polar", which is the cosine but also rejects rows far
            longer than those of `fit`. "auto" is polar from 64 dimensions on, and else Euclidean.
        tail: the distances in a Weibull's fit, as a number or, for the EVM, a share. None gives
            0.4 for the EVM and 20 for OpenMax, which lowers its `ranks` highest activations.
        cover: a row is dropped if a kept one includes it with this probability; 1 keeps all.
        average: move each kept row to the mean of those that it covers.
        min_cluster: the rows that make a new class. `link` and `radius` bound its extent.
        contrast: a familiar cluster is new if its wearer has one this many times nearer its class.
            None sets it on people held out, and infinity turns the rule off.
        join: how far apart, in margins, different people's clusters may be and make one class.
        memory: all the bytes that the EVM may use, its `queue` of rows and `max_classes` included.
        exemplars: for a network: None trains it anew on all rows so far, and a number trains only
            its output layer, on that many herded rows of each old class.
        unknown_label: None for "unknown" or, among numbers, -1 (or one below them, if that is one).
    """

    method: str = "evm"
    _: KW_ONLY
    false_rejection: float = 0.05
    unfamiliar_share: float = 0.3
    scaling: str = "whiten"
    shrinkage: float = 1
    dimensions: int | None = None
    metric: str = "auto"
    tail: float | None = None
    cover: float = 0.5
    average: bool = True
    min_cluster: int = 8
    link: float = 0.11
    radius: float = 0.5
    contrast: float | None = None
    join: float = 0.9
    memory: int = 2**26
    queue: int = 512
    max_classes: int = 256
    network: Any = None
    ranks: int = 10
    exemplars: int | None = None
    unknown_label: Any = None
    random_state: int = 0

    def _rates(self) -> tuple[float, float]:
        rates = {"false_rejection": self.false_rejection, "unfamiliar_share": self.unfamiliar_share}
        for name, rate in rates.items():
            if positive(name, rate) >= 1:
                raise ValueError(f"{name} must be below 1, not {rate!r}")
        return self.false_rejection, max(rates.values())

    def _trained(
        self, rows: Floats, y: NDArray[Any], classes: NDArray[Any], contrast: float | None
    ) -> tuple[Model, Learner | Retraining]:
        taught, numbers = np.unique(y, return_inverse=True)
        width = min(zero_for_none("dimensions", self.dimensions) or rows.shape[1], rows.shape[1])
        automatic = native.POLAR if width >= _LEAST_FOR_POLAR else native.EUCLIDEAN
        metric = choose(
            "metric", self.metric, {"auto": automatic, "polar": native.POLAR, **METRICS}
        )
        scaler = self._scaler(rows, numbers, metric)
        if metric == native.POLAR:
            scaler = embedding.with_excess_length(scaler, rows)
        learner = self._learner(scaler.output().width, metric, classes, contrast)
        learner.teach(scaler.run(rows), numbers, naming.names_of(taught, learner.label_type))
        return scaler, learner

    def _scaler(self, rows: Floats, numbers: NDArray[Any], metric: int) -> Model:
        scaling = one_of("scaling", self.scaling, ("whiten", "standardize", "none"))
        if scaling == "whiten":
            config = configure(
                native.whitening_defaults(),
                shrinkage=self.shrinkage,
                dimensions=self.dimensions or 0,
                seed=whole("random_state", self.random_state),
            )
            return embedding.whitening(rows, numbers, config)
        if self.dimensions is not None:
            raise ValueError('dimensions needs scaling="whiten"')
        if scaling == "standardize":
            return embedding.standardizing(rows)
        # Centring changes no Euclidean distance, and keeps their digits.
        return embedding.shifting(rows.mean(axis=0) * np.float32(metric == native.EUCLIDEAN))

    def _learner(
        self, width: int, metric: int, classes: NDArray[Any], contrast: float | None
    ) -> Learner | Retraining:
        method = one_of("method", self.method, ("evm", "openmax", "threshold"))
        label_type = naming.type_of(classes)
        unknown = (
            naming.default_unknown(classes) if self.unknown_label is None else self.unknown_label
        )
        names = [*naming.names_of(classes, label_type), *naming.names_of(unknown, label_type)]
        if names[-1] in names[:-1]:
            raise ValueError(f"y has the class {unknown!r}; give another unknown_label")
        config = configure(
            native.learner_defaults(width),
            **{name: getattr(self, name) for name in _PASSED_ON},
            metric=metric,
            label_type=label_type,
            queue=self.queue,
            min_cluster=self.min_cluster,
            classes=max(whole("max_classes", self.max_classes), len(classes)),
            name_bytes=64 * (1 + max(len(name.encode()) for name in names) // 64),
            batch=16 if whole("memory", self.memory) >= 2**20 else 1,
        )
        if contrast is not None:
            configure(config, contrast=contrast)
        if method == "evm" and self.tail is not None:
            configure(
                config, **{"tail_share" if positive("tail", self.tail) < 1 else "tail": self.tail}
            )
        native.learner_fit_budget(config, int(self.memory))
        learner = Learner(config, names[-1])
        if method == "evm":
            if self.exemplars is not None:
                raise ValueError('exemplars needs method="openmax" or "threshold"')
            return learner
        network = self.network
        if network is None:
            network = DNNClassifier(class_weight="balanced", random_state=self.random_state)
        if not isinstance(network, DNNClassifier):
            raise ValueError(f"network must be a DNNClassifier, not {network!r}")
        tail = 20 if self.tail is None else whole("tail", self.tail)
        openmax = (tail, whole("ranks", self.ranks)) if method == "openmax" else None
        if self.exemplars is None:
            return Retraining(network, learner, openmax, self._rates())
        exemplars = zero_for_none("exemplars", whole("exemplars", self.exemplars))
        return FixedRepresentation(network, learner, openmax, self._rates(), exemplars=exemplars)
