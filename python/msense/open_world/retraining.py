"""The learners to compare with: a network that rejects by its probabilities, and is trained again.

They have `Learner`'s calls, and its FINCH. As in OpenSense, they queue only unfamiliar rows, and
take no notice of whose they are. Their memory is not fixed.
"""

from itertools import count
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.base import clone

from msense import _native as native
from msense import runtime
from msense.arrays import Floats
from msense.building.examples import labelled
from msense.building.parts import chain, first_stages
from msense.labels import decode
from msense.model import Model
from msense.open_world.clusters import Numbers, herd
from msense.open_world.embedding import hidden_layer
from msense.open_world.learner import Learner
from msense.open_world.tails import rejection_threshold

_NEW_NAMES = {
    native.LABEL_TEXT: lambda number: f"new {number}",
    native.LABEL_INTEGER: lambda number: str(-1 - number),
    native.LABEL_REAL: lambda number: str(-1.0 - number),
}


class Retraining:
    """Keeps every row, and trains the whole network anew on all of them.

    Args:
        clusterer: an untaught learner, which lends its settings and the scale of its margins.
        openmax: its (tail, ranks), or None for a threshold on the softmax.
        rates: of rejecting and of queuing. A network that is trained again may be less sure than
            the one that was calibrated, so the thresholds rise until its own rows keep to these.
    """

    def __init__(
        self,
        network: Any,
        clusterer: Learner,
        openmax: tuple[int, int] | None,
        rates: tuple[float, float],
    ) -> None:
        self.names = clusterer.names
        self.label_type = clusterer.label_type
        self._rates = rates
        self._calibrated = self._least = (0.0, 0.0)  # thresholds
        self._network = network
        self._clusterer = clusterer
        self._openmax = openmax
        self._rows: list[Floats] = []  # of each class
        self._queue: list[Floats] = []
        self._stale = False
        self._snapshots: dict[Any, Model] = {}

    @property
    def labels(self) -> NDArray[Any]:
        return decode(self.names, self.label_type)

    @property
    def room(self) -> int:
        return self._clusterer.room - len(self._queue)

    def teach(self, rows: Floats, numbers: NDArray[Any], names: list[str]) -> None:
        if self.names[-1] in names:
            raise ValueError(f'"{self.names[-1]}" stands for the unknown, and cannot be a class')
        if not self._rows:
            self._clusterer.teach(rows, numbers, names)
        for number, name in enumerate(names):
            self._add(name, rows[numbers == number])
        self.learn()

    def _add(self, name: str, rows: Floats) -> None:
        if name not in self.names:
            self.names.insert(-1, name)
            self._rows.append(rows[:0])
        label = self.names.index(name)
        self._rows[label] = np.concatenate([self._rows[label], rows])
        self._stale = True

    def _train(self, rows: Floats, numbers: NDArray[Any]) -> Model:
        return clone(self._network).fit(rows, numbers).model_  # type: ignore[no-any-return]

    def learn(self) -> int:
        if not self._stale:
            return 0
        rows = np.concatenate(self._rows)
        numbers = np.repeat(np.arange(len(self._rows)), list(map(len, self._rows)))
        network = self._train(rows, numbers)
        activations = first_stages(network, len(network.stages) - 1)
        builder = chain(activations)
        if self._openmax:
            examples = labelled(activations.run(rows), numbers)
            native.train_openmax(builder, examples, *self._openmax, runtime.context())
        else:
            native.add_softmax_over(builder, len(self._rows), native.LOG_SOFTMAX)
        self._scorer = Model(native.builder_finish(builder))
        self._stale = False
        novelty = self.novelty(rows)
        self._least = (
            rejection_threshold(novelty, self._rates[0]),
            rejection_threshold(novelty, self._rates[1]),
        )
        return 1

    def set_thresholds(self, rejecting: float, queuing: float) -> None:
        self._calibrated = rejecting, queuing

    @property
    def threshold(self) -> float:
        self.learn()
        return max(self._calibrated[0], self._least[0])

    @property
    def _queuing(self) -> float:
        return max(self._calibrated[1], self._least[1])

    def _scores(self, rows: Floats) -> Floats:
        self.learn()
        return self._scorer.run(rows)

    def novelty(self, rows: Floats) -> Floats:
        return -self._scores(rows).max(axis=1)  # type: ignore[no-any-return]

    def observe(self, rows: Floats, _wearers: NDArray[np.uint32]) -> Numbers:
        novelty = self.novelty(rows)
        self._queue += list(rows[novelty > self._queuing])
        del self._queue[: max(0, -self.room)]
        return np.where(novelty > self.threshold, -1, self._scores(rows).argmax(axis=1))

    def discover(self) -> int:
        info = self._clusterer.info
        least = info.config.min_cluster
        if len(self._queue) < least:
            return 0
        rows = np.stack(self._queue)
        clusters = self._clusterer.clusters_in(rows)
        large = np.flatnonzero(np.bincount(clusters + 1)[1:] >= least)
        members = [rows[clusters == cluster] for cluster in large]
        novel = [m for m in members if self.novelty(m.mean(axis=0)[np.newaxis]) > self._queuing]
        free = (
            name for name in map(_NEW_NAMES[self.label_type], count(1)) if name not in self.names
        )
        for cluster in novel:
            self._add(next(free), cluster)
        self._queue = list(rows[~np.isin(clusters, large)])
        return len(novel)

    def rename(self, label: int, name: str) -> None:
        if name in self.names and self.names[label] != name:
            raise ValueError(f'the name "{name}" is taken; to join two classes, merge them')
        self.names[label] = name

    def merge(self, label: int, into: int) -> None:
        if label == into:
            raise ValueError("a class cannot be merged into itself")
        name, rows = self.names[into], self._rows[label]
        self.forget(label)
        self._add(name, rows)

    def forget(self, label: int) -> None:
        if len(self._rows) <= 2:
            raise ValueError("a network needs at least two classes")
        del self.names[label], self._rows[label]
        self._stale = True

    def snapshot(self, embedding: Model) -> Model:
        self.learn()
        key = embedding, self._scorer, self.threshold, tuple(self.names)
        if key not in self._snapshots:
            builder = chain(embedding, self._scorer)
            native.add_rejection(builder, self.threshold, self.names, self.label_type)
            self._snapshots.clear()
            self._snapshots[key] = Model(native.builder_finish(builder))
        return self._snapshots[key]


class FixedRepresentation(Retraining):
    """Freezes the hidden layers after the first lesson. Later ones train only the output layer, on
    the new rows and on herded `exemplars` of each class from before (iCaRL's baseline)."""

    def __init__(self, *arguments: Any, exemplars: int) -> None:
        super().__init__(*arguments)
        self._exemplars = exemplars
        self._hidden: Model | None = None

    def _train(self, rows: Floats, numbers: NDArray[Any]) -> Model:
        if self._hidden is None:
            network = super()._train(rows, numbers)
            self._hidden = hidden_layer(network)
        else:
            output = clone(self._network).set_params(hidden=()).fit(self._hidden.run(rows), numbers)
            network = Model(native.builder_finish(chain(self._hidden, output.model_)))
        self._rows = [own[herd(self._hidden.run(own), self._exemplars)] for own in self._rows]
        return network
