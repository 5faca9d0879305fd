from collections.abc import Sequence
from dataclasses import KW_ONLY
from typing import Any

import numpy as np

from msense import _native as native
from msense.classifiers.base import Classifier, ClassWeight, RandomState
from msense.settings import choose, configure, parameters, positive

ACTIVATIONS = {"relu": native.RELU, "sigmoid": native.SIGMOID, "tanh": native.TANH}
_OPTIMIZERS = {"adam": native.ADAM, "sgd": native.SGD}


@parameters
class DNNClassifier(Classifier):
    """A fully connected network with a softmax. After `fit`, `n_iter_` is the epochs run.

    Args:
        hidden: units in each hidden layer; () gives logistic regression.
        activation: "relu", "sigmoid" or "tanh".
        optimizer: "adam" or "sgd".
        learning_rate: None for 0.001 with Adam and 0.03 with SGD.
        weight_decay: the share by which each step shrinks the weights.
        dropout: the share of hidden units silenced at each step.
        epochs: at most. Training stops after `patience` epochs (0 for never) in which the loss
            did not fall by `tolerance`.
        early_stopping: watch the loss on a `validation` share of the examples instead of the
            training loss, and keep the best epoch.
        standardize: scale each feature to mean 0 and deviation 1, as part of the model.
    """

    hidden: Sequence[int] = (128, 128, 128)
    _: KW_ONLY
    activation: str = "relu"
    optimizer: str = "adam"
    learning_rate: float | None = None
    momentum: float = 0.9
    weight_decay: float = 3e-4
    dropout: float = 0.3
    batch_size: int = 64
    epochs: int = 200
    patience: int = 10
    tolerance: float = 1e-3
    early_stopping: bool = False
    validation: float = 0.1
    standardize: bool = True
    class_weight: ClassWeight = None
    random_state: RandomState = 0

    def _train(self, builder: Any, examples: Any, context: Any) -> None:
        units = np.atleast_1d(self.hidden)
        if units.ndim > 1 or (units.size > 0 and units.dtype.kind not in "iu"):
            raise ValueError(f"hidden must be whole numbers of units, not {self.hidden!r}")
        hidden = np.clip(units, 0, 2**30).astype(np.int32)
        default_rate = 1e-3 if self.optimizer == "adam" else 0.03
        config = configure(
            native.dnn_defaults(),
            hidden=hidden,
            depth=len(hidden),
            activation=choose("activation", self.activation, ACTIVATIONS),
            optimizer=choose("optimizer", self.optimizer, _OPTIMIZERS),
            learning_rate=default_rate if self.learning_rate is None else self.learning_rate,
            momentum=self.momentum,
            weight_decay=self.weight_decay,
            dropout=self.dropout,
            batch_size=self.batch_size,
            epochs=self.epochs,
            patience=self.patience,
            tolerance=self.tolerance,
            validation=positive("validation", self.validation) if self.early_stopping else 0,
            standardize=self.standardize,
            seed=self._seed(),
        )
        self.n_iter_ = native.train_dnn(builder, examples, config, context)
