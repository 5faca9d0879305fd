"""Fitting pipelines on a data set, from the features that their front ends gave."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

import numpy as np
from joblib import Parallel, cpu_count, delayed
from joblib.parallel import ThreadingBackend, get_active_backend
from numpy.typing import NDArray
from sklearn.base import clone
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.utils.validation import has_fit_parameter

from msense.arrays import check_rate, pack
from msense.data import Dataset
from msense.frontends import FrontEnd
from msense.pipelines.augmentation import Augmented
from msense.pipelines.steps import steps_of
from msense.study.cache import Cache, keep, recall
from msense.study.extraction import Change, Extractor

Examples = NDArray[np.intp]

_BYTES_FOR_JOBS = 500_000_000


@dataclass(frozen=True)
class _Varied:
    """A changed copy of clips that is made when it is indexed, since it is as large as they are."""

    clips: NDArray[Any]
    change: Change

    def __getitem__(self, examples: Examples) -> NDArray[Any]:
        return pack(self.change(self.clips[examples]))


Version = NDArray[Any] | _Varied


@dataclass(frozen=True)
class Prepared:
    """A pipeline cut where it starts to learn, with the data as it is there."""

    front: list[FrontEnd]
    learner: Pipeline
    X: NDArray[Any]
    copies: list[Version]  # of X, for training only
    groups: NDArray[Any] | None  # for a learner that has folds of its own
    cache: Cache

    @property
    def size(self) -> int:
        """How many numbers it learns from, roughly."""
        own_copies = getattr(self.learner[-1], "most_copies", 0)
        return np.size(self.X[0]) * len(self.X) * (1 + len(self.copies)) * (1 + own_copies)

    def job(self, y: NDArray[Any], train: Examples) -> tuple[Any, ...]:
        """All that fitting depends on."""
        return self.learner, y, self.groups, train, self.X, *self.copies

    def fit(self, y: NDArray[Any], train: Examples) -> Pipeline:
        """The learning steps alone, fitted on those examples."""
        job = self.job(y, train)
        entry = self.cache.entry(*job)
        if (fitted := recall(entry)) is None:
            keep(entry, fitted := _fit(*job))
        return fitted

    def whole(self, fitted: Pipeline) -> Pipeline:
        return make_pipeline(*self.front, *steps_of(fitted))


def _examples(versions: Sequence[Version], train: Examples) -> NDArray[Any]:
    """Those of each version in turn, with no more than one version's held twice."""
    if len(versions) == 1:
        return versions[0][train]
    shapes = {(v.clips if isinstance(v, _Varied) else v).shape for v in versions}
    first = versions[0][train[:1]]
    if first.dtype == object or len(shapes) > 1:
        return pack([example for version in versions for example in version[train]])
    X = np.empty((len(versions), len(train), *first.shape[1:]), np.float32)
    for place, version in zip(X, versions, strict=True):
        place[...] = version[train]
    return X.reshape(-1, *X.shape[2:])


def _fit(
    learner: Pipeline,
    y: NDArray[Any],
    groups: NDArray[Any] | None,
    train: Examples,
    *versions: Version,
) -> Pipeline:
    X = _examples(versions, train)
    name, last = learner.steps[-1]
    extras = {}
    if groups is not None and has_fit_parameter(last, "groups"):
        extras[f"{name}__groups"] = np.tile(groups[train], len(versions))
    return clone(learner).fit(X, np.tile(y[train], len(versions)), **extras)


def _numbered_fit(number: int, *job: Any) -> tuple[int, Pipeline]:
    return number, _fit(*job)


def _within_memory(n_jobs: int | None, numbers: int) -> int | None:
    """Threads share this machine's memory, where each holds about two copies of its data."""
    if n_jobs != -1 or not isinstance(get_active_backend(prefer="threads")[0], ThreadingBackend):
        return n_jobs
    return int(min(cpu_count(), max(_BYTES_FOR_JOBS // (2 * 4 * numbers), 2)))


def fit_all(
    jobs: Sequence[tuple[Prepared, Examples]], y: NDArray[Any], n_jobs: int | None
) -> Iterator[tuple[int, Pipeline]]:
    """As `Prepared.fit` on joblib's backend. Gives each job's number and result as it finishes.

    Only this process uses the cache, so workers need not share its disk. Features go as arguments
    of their own, which Dask then sends once.
    """
    entries, calls = {}, []
    # The largest are mostly the longest. They go first, and short ones fill the gaps at the end.
    for number, (prepared, train) in sorted(enumerate(jobs), key=lambda job: -job[1][0].size):
        job = prepared.job(y, train)
        entries[number] = prepared.cache.entry(*job)
        if (fitted := recall(entries[number])) is None:
            calls.append(delayed(_numbered_fit)(number, *job))
        else:
            yield number, fitted
    n_jobs = _within_memory(n_jobs, max(prepared.size for prepared, _ in jobs))
    parallel = Parallel(n_jobs, prefer="threads", return_as="generator_unordered", batch_size=1)
    for number, fitted in parallel(calls):
        keep(entries[number], fitted)
        yield number, fitted


class Preparer:
    """Front ends learn nothing, so their results serve every fold and every model."""

    def __init__(self, data: Dataset, cache: Cache | None = None, threads: int = 1) -> None:
        self.features = Extractor(data, threads)
        self._data = data
        self._cache = cache or Cache()

    @cached_property
    def _views(self) -> NDArray[Any]:
        return np.fromiter(self._data.X, object, len(self._data))

    def prepare(self, estimator: Any) -> Prepared:
        augmented = estimator if isinstance(estimator, Augmented) else None
        steps = [clone(step) for step in steps_of(augmented.estimator if augmented else estimator)]
        if not steps or not hasattr(steps[-1], "predict"):
            raise ValueError(f"a model to compare must end in a classifier: {estimator!r}")
        front: list[FrontEnd] = []
        while isinstance(steps[0], FrontEnd):
            front.append(steps.pop(0))
        if front:
            check_rate(self._data.rate, front[0].input_rate, "the data")
            front[0].fit(self._data.X[:1])

        copies: list[Version] = []
        if augmented:
            settings = augmented.get_params(deep=False) | {"estimator": None}
            for copy in range(augmented.copies):
                vary = partial(augmented.vary, copy=copy)
                copies.append(
                    self.features(front, (settings, copy), vary)
                    if front
                    else _Varied(self.features(front), vary)
                )
        # A learner with front ends of its own need not get each fold's samples as a copy.
        by_reference = self._data.rate and not front and getattr(steps[0], "takes_views", False)
        X = self._views if by_reference else self.features(front)
        groups = self._data.recordings if self._data.groups is None else self._data.groups
        return Prepared(front, make_pipeline(*steps), X, copies, groups, self._cache)
