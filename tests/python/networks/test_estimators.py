import numpy as np
import pytest
from sklearn.datasets import load_digits
from sklearn.utils.estimator_checks import parametrize_with_checks

import msense
from msense import layers, presets


@parametrize_with_checks([msense.NetworkClassifier(), msense.NetworkRegressor()])
def test_follows_scikit_learn(estimator, check):
    check(estimator)


def tones(rng, count=240, length=60):
    """Three classes of pitch, at random phases, on three channels."""
    y = np.arange(count) % 3
    phase = 0.25 * (1 + y[:, None, None]) * np.arange(length)[:, None] + rng.uniform(
        0, 7, (count, 1, 3)
    )
    return (np.sin(phase) + 0.2 * rng.normal(size=phase.shape)).astype(np.float32), y


NETWORKS = {
    **{name: getattr(presets, name)() for name in ("deep_kws", "omad_cnn", "omad_mlp")},
    "sdnn": [layers.Slices(7), *presets.sdnn(3)],
    "ds_cnn": presets.ds_cnn(16, 1),
    "gru": [layers.Conv1D(8, 5, stride=3), layers.GRU(12, backwards=True)],
    "pooled": [layers.Conv1D(8, 7, "linear"), layers.Activation("relu"), layers.AveragePool(6)],
    "branches": [
        layers.Concatenate(
            [[layers.Conv1D(4, 3, dilation=3, padding="causal")], [layers.Conv1D(6, 7, groups=3)]]
        ),
        layers.Residual([layers.Conv1D(None, 3, "linear"), layers.BatchNorm("linear")]),
        layers.Transpose(),
        layers.Transpose(),
        layers.GlobalAveragePool(),
    ],
}


@pytest.mark.parametrize("name", NETWORKS)
def test_learns_and_runs_on_the_dsp(name, rng, hexagon):
    (X, y), (test, truth) = tones(rng), tones(rng)
    network = msense.NetworkClassifier(NETWORKS[name], epochs=60).fit(X, y)
    assert network.score(test, truth) > 0.9
    model = msense.Model.from_bytes(msense.convert(network).to_bytes()).on(hexagon)
    np.testing.assert_allclose(
        model.predict_proba(test[:2]), network.predict_proba(test[:2]), atol=1e-5
    )


def test_batch_normalisation_and_dropout_leave_no_stage(rng):
    network = msense.NetworkClassifier(presets.ds_cnn(8, 1), epochs=1).fit(*tones(rng))
    kinds = [stage.kind for stage in network.model_.stages]
    assert kinds[kinds.index("conv") :] == ["conv", "conv", "conv", "pool", "dense", "softmax"]


def test_regression_gives_targets_in_their_own_units(rng):
    X, y = tones(rng)
    targets = np.column_stack([1000 + 50 * y, -1e-3 * y])
    network = msense.NetworkRegressor([layers.Conv1D(8, 9), layers.GlobalAveragePool()], epochs=100)
    assert network.fit(X[:180], targets[:180]).score(X[180:], targets[180:]) > 0.9


def test_a_recurrent_network_streams_step_by_step(rng):
    X, y = tones(rng)
    cells = [layers.LSTM(9, all_steps=True), layers.GRU(5)]
    whole = msense.NetworkClassifier(cells, epochs=2).fit(X, y).model_
    steps = whole.stepwise().run([X[0]])[0]
    assert steps.shape == (60, 3)
    np.testing.assert_allclose(steps[-1], whole.run(X[:1])[0], atol=1e-6)


def test_pretraining_gets_a_deep_sigmoid_network_started():
    X, y = load_digits(return_X_y=True)
    plain, pretrained = (
        msense.DNNClassifier(
            (64,) * 4, activation="sigmoid", optimizer="sgd", epochs=5, pretrain_epochs=epochs
        )
        .fit(X[::2], y[::2])
        .score(X[1::2], y[1::2])
        for epochs in (0, 30)
    )
    assert pretrained > plain + 0.2


def test_depth_costs_no_working_memory(rng):
    X, y = tones(rng, 6, 4000)
    networks = ([layers.Conv1D(32, 3)] * depth for depth in (3, 30))
    shallow, deep = (
        msense.NetworkClassifier(network, epochs=1).fit(X, y).model_.profile(X[:1]).working_bytes
        for network in networks
    )
    alive = 2 * 4000 * 32 * 4  # one layer's input and output
    assert shallow <= deep < 1.2 * alive


@pytest.mark.parametrize(
    ("network", "message"),
    [
        ([layers.Conv1D(4, 99, padding="valid")], r"Conv1D on an input of \(60, 3\)"),
        ([layers.Dense(4), layers.MaxPool()], "MaxPool on an input of"),
        ([layers.Dense(0)], "units must be at least 1"),
        ([layers.Dense(3, "swish")], "activation"),
        ([layers.Residual([layers.Dense(3)])], "its branches give"),
        (["dense"], "msense.layers"),
    ],
)
def test_a_layer_that_does_not_fit_is_named(network, message, rng):
    with pytest.raises(ValueError, match=message):
        msense.NetworkClassifier(network).fit(*tones(rng))
