from types import SimpleNamespace

import numpy as np
import pytest
from sklearn.datasets import load_digits

import msense
from msense import _native as native


@pytest.fixture(scope="session")
def layer():
    """Makes a model of one dense layer, whose weights `layer.weights` reads back by running it."""

    def make(weights, activation=native.IDENTITY):
        builder = native.builder_new(len(weights), 0)
        native.add_dense(builder, weights, np.zeros((1, weights.shape[1])), activation)
        return msense.Model(native.builder_finish(builder))

    make.weights = lambda model: model.run(np.eye(model.width))
    return make


@pytest.fixture(scope="session")
def digits():
    """Real images of 8 x 8, with a part to learn from and `score` on the rest."""
    X, y = load_digits(return_X_y=True)
    X = X.astype(np.float32)

    def score(model):
        return np.mean(model.predict(X[1200:].reshape(-1, *model.dimensions)) == y[1200:])

    return SimpleNamespace(X=X[:1200], y=y[:1200], unseen=X[1200:], score=score)


@pytest.fixture(scope="session")
def network(digits):
    return msense.DNNClassifier((96, 96)).fit(digits.X, digits.y).model_


@pytest.fixture(scope="session")
def fit_images(digits):
    def fit(layers, epochs=8):
        images = digits.X.reshape(-1, 8, 8, 1)
        return msense.NetworkClassifier(layers, epochs=epochs).fit(images, digits.y).model_, images

    return fit
