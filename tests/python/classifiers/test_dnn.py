import numpy as np
import pytest
from sklearn.datasets import load_digits, load_iris
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss
from sklearn.model_selection import train_test_split

import msense


@pytest.mark.parametrize("optimizer", ["adam", "sgd"])
@pytest.mark.parametrize("activation", ["relu", "sigmoid", "tanh"])
def test_learns_digits(activation, optimizer):
    X, test, y, truth = train_test_split(*load_digits(return_X_y=True), random_state=0)
    dnn = msense.DNNClassifier(activation=activation, optimizer=optimizer).fit(X, y)
    assert dnn.score(test, truth) > 0.95


def test_without_hidden_layers_it_is_logistic_regression():
    """With plain descent, decay is an L2 penalty of weight_decay / learning_rate."""
    X, y = load_iris(return_X_y=True)
    X -= X.mean(axis=0)
    settings = {"optimizer": "sgd", "momentum": 0, "learning_rate": 0.5, "weight_decay": 0.01}
    dnn = msense.DNNClassifier(
        (), **settings, batch_size=150, epochs=3000, patience=0, standardize=False
    )
    expected = LogisticRegression(C=0.5 / 0.01 / 150, tol=1e-9).fit(X, y).predict_proba(X)
    np.testing.assert_allclose(dnn.fit(X, y).predict_proba(X), expected, atol=1e-4)


def test_early_stopping_keeps_the_epoch_before_overfitting(rng):
    X, test, y, truth = train_test_split(
        rng.normal(size=(800, 30)), rng.integers(2, size=800), random_state=0
    )
    stopped = msense.DNNClassifier(early_stopping=True, validation=0.3).fit(X, y)
    assert stopped.n_iter_ < 30
    assert log_loss(truth, stopped.predict_proba(test)) < 0.75
    assert log_loss(truth, msense.DNNClassifier().fit(X, y).predict_proba(test)) > 1.5
