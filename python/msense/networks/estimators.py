"""scikit-learn estimators for lists of layers."""

from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from msense import _native as native
from msense import runtime
from msense.arrays import Floats, as_clips, as_floats, width_of
from msense.building.drafts import draft
from msense.classifiers.base import Classifier, ClassWeight
from msense.classifiers.checks import checked_targets, holds_clips
from msense.classifiers.descent import Descent
from msense.frontends import Stack
from msense.layers import Dense, Layer, Shape
from msense.model import Model
from msense.pipelines.augmentation import augment_config
from msense.settings import configure, parameters


@parameters
class _Network(Descent):
    layers: Sequence[Layer] = (Dense(64),)
    _: KW_ONLY
    augment: Mapping[str, Any] | None = None
    standardize: bool = True
    learning_rate: float | None = 3e-3
    anneal: bool = True
    batch_size: int = 32
    epochs: int = 40
    patience: int = 0

    def _tensors(self, X: Any) -> Floats:
        """One flat row for each example. Notes their shape, and whether they were clips."""
        self._stacks = holds_clips(X)
        if self._stacks:
            clips = as_clips(X)
            self.n_features_in_ = width_of(clips[0])
            length = int(np.median([len(clip) for clip in clips]))
            self.input_shape_: Shape = length, self.n_features_in_
            if isinstance(clips, np.ndarray):  # stacked already, and a copy may be large
                return clips.reshape(len(clips), -1)
            return Stack(length).transform(clips)
        tensors = validate_data(self, X, dtype=np.float32, order="C", allow_nd=True)
        self.input_shape_ = tensors.shape[1:]
        return as_floats(tensors.reshape(len(tensors), -1), "X")

    def _builder(self, width: int) -> Any:
        builder = native.builder_new(self.n_features_in_ if self._stacks else width, 0)
        if self._stacks:
            native.add_stack(builder, self.input_shape_[0])
        else:
            native.builder_set_dimensions(builder, self.input_shape_)
        return builder

    def _fit_layers(self, builder: Any, examples: Any, outputs: int, context: Any) -> None:
        rows = examples[0]
        network = native.builder_finish(
            draft(self.layers, rows, self.input_shape_, outputs, self.standardize)
        )
        config = self.fit_config()
        if self.augment:
            channels = rows.shape[1] // self.input_shape_[0]
            configure(config, augment=augment_config(**self.augment), channels=channels)
        self.n_iter_ = native.train_network(builder, network, [], examples, config, context)

    def _outputs(self, X: Any) -> Floats:
        check_is_fitted(self, "model_")
        if not self._stacks:
            X = validate_data(self, X, dtype=np.float32, order="C", allow_nd=True, reset=False)
        return self.model_.run(X)  # type: ignore[attr-defined,no-any-return]


@parameters
class NetworkClassifier(_Network, Classifier):
    """Trains the layers, followed by a dense layer and a softmax over the classes.

    An example is a row, an image, or a clip of rows x channels such as a front end gives. Clips are
    brought to the median length of those it was fitted on, as by `Stack`. `Descent` describes the
    settings for training.

    Args:
        augment: the changes of `Augmented`, such as {"shift": 0.1}, drawn anew at each step.
        standardize: scale each channel to mean 0 and deviation 1, as part of the model.
    """

    _: KW_ONLY
    class_weight: ClassWeight = None

    def _rows(self, X: Any) -> tuple[Floats, None]:
        return self._tensors(X), None

    def _train(self, builder: Any, examples: Any, context: Any) -> None:
        self._fit_layers(builder, examples, len(examples[2]), context)
        native.add_softmax(builder)

    def _scores(self, X: Any) -> Floats:
        return self._outputs(X)


class NetworkRegressor(_Network, RegressorMixin, BaseEstimator):
    """As `NetworkClassifier`, for one or more numbers, by their squared error once standardised."""

    def fit(self, X: Any, y: Any) -> Self:
        rows = self._tensors(X)
        targets = checked_targets(y, len(rows), float)
        self._target_shape = targets.shape[1:]
        targets = targets.reshape(len(targets), -1)
        means, deviations = targets.mean(axis=0), targets.std(axis=0)
        standardized = (targets - means) / np.where(deviations > 0, deviations, 1)

        builder = self._builder(rows.shape[1])
        self._fit_layers(builder, (rows, standardized), targets.shape[1], runtime.context())
        native.add_affine(builder, [deviations, means], native.IDENTITY)
        self.model_ = Model(native.builder_finish(builder))
        return self

    def predict(self, X: Any) -> NDArray[np.float64]:
        return self._outputs(X).reshape(-1, *self._target_shape).astype(float)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.multi_output = True
        return tags
