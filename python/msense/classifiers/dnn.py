from collections.abc import Sequence
from dataclasses import KW_ONLY
from typing import Any

import numpy as np

from msense import _native as native
from msense.classifiers.base import Classifier, ClassWeight
from msense.classifiers.descent import Descent
from msense.layers import ACTIVATIONS
from msense.settings import choose, configure, parameters


@parameters
class DNNClassifier(Descent, Classifier):
    """A fully connected network with a softmax. `Descent` describes the settings for training.

    Args:
        hidden: units in each hidden layer; () gives logistic regression.
        activation: "relu", "sigmoid", "tanh", "relu6" or "elu".
        dropout: the share of hidden units silenced at each step.
        standardize: scale each feature to mean 0 and deviation 1, as part of the model.
    """

    hidden: Sequence[int] = (128, 128, 128)
    _: KW_ONLY
    activation: str = "relu"
    dropout: float = 0.3
    standardize: bool = True
    class_weight: ClassWeight = None

    def _train(self, builder: Any, examples: Any, context: Any) -> None:
        units = np.atleast_1d(self.hidden)
        if units.ndim > 1 or (units.size > 0 and units.dtype.kind not in "iu"):
            raise ValueError(f"hidden must be whole numbers of units, not {self.hidden!r}")
        hidden = np.clip(units, 0, 2**30).astype(np.int32)
        config = configure(
            native.dnn_defaults(),
            hidden=hidden,
            depth=len(hidden),
            activation=choose("activation", self.activation, ACTIVATIONS),
            dropout=self.dropout,
            standardize=self.standardize,
            fit=self.fit_config(),
        )
        self.n_iter_ = native.train_dnn(builder, examples, config, context)
