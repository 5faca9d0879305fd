"""The methods that change a network's layers."""

import numpy as np
import pytest
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline

import msense
from msense import _native as native
from msense import compress, layers
from msense.settings import configure


def kinds(model):
    return [stage.kind for stage in model.stages]


def drawn(network, shape, rng):
    """With random weights, as training starts."""
    X = rng.normal(size=(20, *shape)).astype(np.float32)
    regressor = msense.NetworkRegressor(network, epochs=1, standardize=False)
    return regressor.fit(X, rng.normal(size=(20, 3))).model_, X


def convolution(weights, size, stride=1, dilation=1, padding=(1, 1)):
    """From weights of height x width x channels x filters."""
    *kernel, channels, filters = weights.shape
    geometry = configure(native.geometry(), channels=channels)
    for axis, taps in zip((geometry.height, geometry.width), kernel, strict=True):
        before, after = padding if taps > 1 else (0, 0)
        configure(axis, size=size, kernel=taps, stride=stride, dilation=dilation)
        configure(axis, before=before, after=after)
    builder = native.builder_new(size * size * channels, 0)
    bias = np.linspace(-1, 1, filters)[np.newaxis]
    native.add_conv(builder, geometry, 1, weights.reshape(-1, filters), bias, native.RELU)
    return msense.Model(native.builder_finish(builder))


@pytest.mark.parametrize("shape", [(90, 40), (40, 90)])
def test_factors_are_numpys_truncated_svd(layer, rng, shape):
    weights = rng.normal(size=shape) * 0.85 ** np.arange(shape[1])
    u, s, vt = np.linalg.svd(weights, full_matrices=False)
    lost = np.sqrt(np.cumsum(s[::-1] ** 2)[::-1] / np.sum(s**2))  # by rank
    for settings, rank in ({"error": 0.1}, np.argmax(lost <= 0.1)), ({"share": 0.3}, 8):
        model = compress.factorize(layer(weights), **settings)
        assert [stage.width for stage in model.stages] == [rank, shape[1]]
        np.testing.assert_allclose(
            layer.weights(model), u[:, :rank] * s[:rank] @ vt[:rank], atol=1e-5
        )


def test_factorising_is_left_out_where_it_does_not_pay(layer, rng):
    model = layer(rng.normal(size=(60, 60)))
    assert compress.factorize(model, error=0.01).to_bytes() == model.to_bytes()


@pytest.mark.parametrize("settings", [{}, {"stride": 2, "padding": (0, 3)}, {"dilation": 2}])
@pytest.mark.parametrize("kernel", [(3, 5), (1, 5)])
def test_a_separable_convolution_is_separated_exactly(rng, kernel, settings):
    inner = kernel if kernel[0] > 1 else kernel[::-1]
    vertical, horizontal = rng.normal(size=(inner[0], 6, 2)), rng.normal(size=(2, inner[1], 20))
    weights = np.einsum("yck,kxn->yxcn", vertical, horizontal).reshape(*kernel, 6, 20)
    model = convolution(weights, 11, **settings)
    separated = compress.factorize(model, error=0.001)
    X = rng.normal(size=(3, model.width))
    assert kinds(separated) == ["conv", "conv"]
    assert sum(stage.work for stage in separated.stages) < model.stages[0].work / 2
    np.testing.assert_allclose(separated.run(X), model.run(X), atol=2e-4)


@pytest.mark.parametrize(
    ("side", "channels", "filters"),
    [(3, 8, 8), (5, 8, 8), (7, 8, 8), (3, 8, 11), (5, 3, 64), (5, 8, 14), (5, 8, 15)],
)
def test_filters_are_stacked_under_the_general_cost_test(rng, side, channels, filters):
    weights = rng.normal(size=(side, side, channels, filters))
    model = convolution(weights, 9, padding=(side // 2, side // 2))
    stacked = compress.stack_filters(model, rng.normal(size=(2, model.width)), epochs=1)
    small = (side + 1) // 2
    pays = small**2 * (channels + filters) + 2 <= side**2 * channels + 1
    assert [stage.width for stage in stacked.stages] == [model.stages[0].width] * (1 + pays)


def test_stacked_filters_learn_what_the_large_one_did(fit_images, digits):
    model, images = fit_images([layers.Conv2D(12, 3), layers.Conv2D(12, 5), layers.MaxPool()])
    stacked = compress.stack_filters(model, images, epochs=8)
    assert kinds(stacked).count("conv") == 3
    assert stacked.nbytes < model.nbytes
    assert digits.score(stacked) > digits.score(model) - 0.02


def test_units_that_do_nothing_go_first_and_change_nothing(rng):
    builder = native.builder_new(10, 0)
    first, second = rng.normal(size=(10, 40)), rng.normal(size=(40, 3))
    second[rng.permutation(40)[:30]] = 0
    native.add_dense(builder, first, first[:1], native.TANH)
    native.add_affine(builder, rng.normal(size=(2, 40)), native.RELU)
    native.add_dense(builder, second, second[:1], native.IDENTITY)
    model = msense.Model(native.builder_finish(builder))
    pruned = compress.prune(model, sparsity=0.75, structure="units")
    X = rng.normal(size=(5, 10))
    assert [stage.width for stage in pruned.stages] == [10, 10, 3]
    np.testing.assert_allclose(pruned.run(X), model.run(X), atol=1e-5)


def test_channels_go_through_pools_depthwise_layers_and_into_recurrent_ones(fit_images, digits):
    residual = layers.Residual([layers.Conv2D(24, 3), layers.Conv2D(24, 3)])
    model, images = fit_images(
        [*(layers.Conv2D(24, 3), layers.Conv2D(None, 3), layers.MaxPool(), layers.Conv2D(24, 1)),
         *(residual, layers.Conv2D(24, 1), layers.LSTM(32))]
    )  # fmt: skip
    pruned = compress.prune(model, images, sparsity=0.5, structure="units", epochs=20)
    pairs = zip(pruned.stages, model.stages, strict=True)
    shares = [after.width / before.width for after, before in pairs if after.kind == "conv"]
    assert shares == [0.5, 0.5, 1, 0.5, 1, 0.5]
    assert digits.score(pruned) > digits.score(model) - 0.03
    with pytest.raises(ValueError, match="does not feed just one"):
        compress.prune(model, structure="units", layers=[2])


def test_int8_follows_the_float_network(rng):
    residual = layers.Residual([layers.Conv2D(8, 3, "linear")])
    network = [layers.Conv2D(8, 3), residual, layers.Conv2D(None, 3, "tanh"), layers.MaxPool()]
    model, X = drawn([*network, layers.Dense(16, "sigmoid")], (6, 6, 3), rng)
    small = compress.quantize(model, X)
    assert not {"conv", "dense", "combine"} & set(kinds(small))
    assert np.abs(small.run(X) - model.run(X)).max() < 0.03 * np.ptp(model.run(X))
    for level in msense.simd_levels():
        with msense.use_simd(level):
            np.testing.assert_allclose(small.run(X), compress.quantize(model, X).run(X), atol=0.02)


def test_int8_copes_with_features_in_unlike_units(layer, rng):
    units, offsets = np.array([1e-3, 1, 1e3, 1, 0]), np.array([0, 0, 0, 4000, 7])
    X = (rng.normal(size=(300, 5)) * units + offsets).astype(np.float32)
    model = layer(
        rng.normal(size=(5, 4))
        / np.maximum(units, 1e-3)[:, np.newaxis]
        * (offsets == 0)[:, np.newaxis]
    )
    assert np.std(compress.quantize(model, X).run(X) - model.run(X)) < 0.02 * np.std(model.run(X))


def test_a_glitch_in_calibration_does_not_ruin_int8(network, digits):
    X = digits.X.copy()
    X[5, 20] = 1e6
    assert digits.score(compress.quantize(network, X)) > digits.score(network) - 0.015


def test_weights_that_were_trained_in_int8_keep_their_levels(network, digits):
    trained = compress.quantize(network, digits.X, rounding="stochastic", epochs=3)
    assert kinds(trained).count("conv-int8") == 3
    assert digits.score(trained) > digits.score(network) - 0.015


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
def test_an_imported_network_is_compressed(digits):
    model = msense.convert(
        MLPClassifier((64,), max_iter=60, random_state=0).fit(digits.X, digits.y)
    )
    small = compress.quantize(
        compress.prune(model, digits.X, structure="units", sparsity=0.5), digits.X
    )
    assert digits.score(small) > digits.score(model) - 0.02


def test_few_examples_do_not_make_a_large_network_forget(data):
    with np.load(data / "cifar10_sample.npz") as sample:
        X = sample["X"].astype(np.float32)
    model = msense.convert(data / "mlperf_tiny" / "pretrainedResnet.tflite")
    wanted = model.run(X[40:]).argmax(axis=1)

    def agreement(*examples, **training):
        small = compress.quantize(model, *examples, bits=4, **training)
        return np.mean(small.run(X[40:]).argmax(axis=1) == wanted)

    bold = agreement(X[:40], epochs=40, learning_rate=5e-3)
    assert agreement(X[:40], epochs=40) > agreement() > bold


def test_the_front_end_windows_and_labels_stay(voice_pipeline, voices):
    model = msense.convert(voice_pipeline).windowed(0.25, 0.1)
    small = compress.quantize(
        compress.prune(model, voices.X, structure="units", sparsity=0.25, epochs=20),
        voices.X,
    )
    front_end = kinds(model).index("dense")
    assert small.stages[:front_end] == model.stages[:front_end]
    assert (small.rate, small.audio, small.output().window) == (model.rate, True, 0.25)
    assert np.mean(small.predict(voices.X) == model.predict(voices.X)) > 0.8


@pytest.mark.parametrize(
    "teacher", [msense.SVMClassifier(), msense.ForestClassifier(), msense.DNNClassifier()]
)
def test_a_student_learns_from_any_teacher_without_labels(digits, teacher):
    model = teacher.fit(digits.X, digits.y).model_
    student = compress.distill(model, digits.X, student=[40])
    assert kinds(student) == ["scale", "dense", "dense", "softmax"]
    assert digits.score(student) > digits.score(model) - 0.035


def test_a_student_may_be_convolutional(network, digits):
    student = compress.distill(
        network, digits.X, student=[layers.Conv2D(8, 3)], shape=(8, 8, 1), epochs=20
    )
    assert digits.score(student) > digits.score(network) - 0.02


def test_a_student_of_a_gmm_reads_the_summary_of_its_frames(voices):
    pipeline = make_pipeline(msense.PLP(8000), msense.GMMClassifier(4)).fit(voices.X, voices.y)
    student = compress.distill(msense.convert(pipeline), voices.X, epochs=100)
    assert "summary" in kinds(student)
    assert np.mean(student.predict(voices.X) == pipeline.predict(voices.X)) > 0.95
