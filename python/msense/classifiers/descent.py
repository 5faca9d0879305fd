"""The settings that every network is trained with."""

from dataclasses import KW_ONLY
from typing import Any

from msense import _native as native
from msense.settings import RandomState, choose, configure, parameters, positive, seed_from

OPTIMIZERS = {"adam": (native.ADAM, 1e-3), "sgd": (native.SGD, 0.03)}


@parameters
class Descent:
    """After `fit`, `n_iter_` is the number of epochs that were run.

    Args:
        optimizer: "adam" or "sgd".
        learning_rate: None for 0.001 with Adam and 0.03 with SGD.
        anneal: warm the rate up, then lower it to 0 by the last of the epochs.
        weight_decay: the share by which each step at the full rate shrinks the weights.
        epochs: at most. Training stops after `patience` epochs (0 for never) in which the loss
            did not fall by `tolerance`.
        early_stopping: watch the loss on a `validation` share of the examples instead of the
            training loss, and keep the best epoch.
        pretrain_epochs: first train the leading sigmoid layers as restricted Boltzmann machines.
    """

    _: KW_ONLY
    optimizer: str = "adam"
    learning_rate: float | None = None
    anneal: bool = False
    momentum: float = 0.9
    weight_decay: float = 3e-4
    batch_size: int = 64
    epochs: int = 200
    patience: int = 10
    tolerance: float = 1e-3
    early_stopping: bool = False
    validation: float = 0.1
    pretrain_epochs: int = 0
    random_state: RandomState = 0

    def fit_config(self) -> Any:
        optimizer, default_rate = choose("optimizer", self.optimizer, OPTIMIZERS)
        same_name = (
            "anneal",
            "momentum",
            "weight_decay",
            "batch_size",
            "epochs",
            "patience",
            "tolerance",
            "pretrain_epochs",
        )
        return configure(
            native.fit_defaults(),
            **{name: getattr(self, name) for name in same_name},
            optimizer=optimizer,
            learning_rate=default_rate if self.learning_rate is None else self.learning_rate,
            validation=positive("validation", self.validation) if self.early_stopping else 0,
            seed=seed_from(self.random_state),
        )
