"""Pruned and coded weights, against NumPy and scikit-learn."""

import numpy as np
import pytest
from sklearn.cluster import KMeans

import msense
from msense import compress, layers

QUICK = {"epochs": 50, "learning_rate": 5e-3, "weight_decay": 1e-3}


@pytest.fixture
def weights(rng):
    return rng.normal(size=(256, 256)).astype(np.float32)


def test_pruning_keeps_the_largest_weights_of_each_output(layer, weights):
    pruned = compress.prune(layer(weights), sparsity=0.9)
    least = np.sort(np.abs(weights), axis=0)[-25]
    np.testing.assert_array_equal(layer.weights(pruned), weights * (np.abs(weights) >= least))
    assert pruned.nbytes < 60_000
    assert pruned.stages[0].work < layer(weights).stages[0].work / 8


def test_pruning_keeps_the_strongest_blocks(layer, weights):
    pruned = compress.prune(layer(weights), sparsity=0.75, structure="blocks")
    energy = (weights.reshape(256, 16, 16) ** 2).sum(axis=2)
    kept = np.repeat(energy >= np.sort(energy, axis=0)[-64], 16, axis=1)
    np.testing.assert_array_equal(layer.weights(pruned), weights * kept)
    assert pruned.stages[0].form == "blocks 25%"


def test_the_sparsity_is_that_of_all_layers_and_spares_small_ones(network):
    pruned = compress.prune(network, sparsity=0.9, structure="blocks")
    pairs = [(a.work, b.work) for a, b in zip(network.stages, pruned.stages, strict=True)][1:4]
    before, after = np.array(pairs).T
    assert 0.09 < after.sum() / before.sum() <= 0.1
    assert after[2] / before[2] > 3 * after[1] / before[1]


@pytest.mark.parametrize("bits", [5, 8])
def test_each_channel_errs_by_half_of_its_own_step(layer, weights, bits):
    weights[:, :3] *= [0.001, 10, 0]
    rounded = layer.weights(compress.quantize(layer(weights), bits=bits))
    step = np.abs(weights).max(axis=0) / (2 ** (bits - 1) - 1)
    assert (np.abs(rounded - weights) <= step * 0.5001).all()


def test_few_levels_clip_where_that_errs_less(layer, weights):
    rounded = layer.weights(compress.quantize(layer(weights), bits=3))
    step = np.abs(weights).max(axis=0) / 3
    assert max(len(np.unique(column)) for column in rounded.T) == 7
    assert np.std(rounded - weights) < 0.85 * np.std(np.round(weights / step) * step - weights)


def test_truncation_goes_towards_zero(layer, weights):
    cut = layer.weights(compress.quantize(layer(weights), rounding="truncate"))
    steps = (np.abs(weights) - np.abs(cut)) / (np.abs(weights).max(axis=0) / 127)
    assert steps.min() > -1e-3
    assert steps.max() < 1
    assert steps.mean() == pytest.approx(0.5, abs=0.01)


def test_halves_are_numpys_at_any_size(layer, weights):
    sizes = np.float32(2.0) ** np.arange(-64, 64).repeat(2).astype(np.float32)
    weights[np.abs(weights) < 1e-3] = 0
    halved = compress.quantize(layer(weights * sizes), bits=16)
    np.testing.assert_array_equal(layer.weights(halved), weights.astype(np.float16) * sizes)
    assert halved.nbytes < 0.52 * layer(weights).nbytes


@pytest.mark.parametrize(("clusters", "bits"), [(2, 1), (4, 2), (16, 4), (20, 8)])
def test_clusters_are_as_good_as_scikit_learns(layer, weights, clusters, bits):
    weights = weights[:64]
    model = compress.cluster(layer(weights), clusters=clusters)
    shared = layer.weights(model)
    oracle = KMeans(clusters, n_init=2, random_state=0).fit(weights.reshape(-1, 1))
    assert len(np.unique(shared)) == clusters
    assert np.sum((shared - weights) ** 2) < 1.1 * oracle.inertia_
    assert model.nbytes < weights.size * bits / 8 + 2500


def test_binary_weights_are_signs_times_the_mean_size(layer, weights):
    binary = compress.binarize(layer(weights), layers=[0])
    wanted = np.sign(weights) * np.abs(weights).mean(axis=0)
    np.testing.assert_allclose(layer.weights(binary), wanted, rtol=1e-5)


def test_the_first_and_last_layers_stay_real(network, layer, weights):
    forms = [stage.form for stage in compress.binarize(network).stages[1:4]]
    assert forms == ["", "2 uniform levels", ""]
    with pytest.raises(ValueError, match="first and last layers stay real"):
        compress.binarize(layer(weights))


def test_methods_keep_the_half_of_the_form_that_they_do_not_change(layer, weights):
    pruned = compress.prune(layer(weights), sparsity=0.9)
    shared = compress.cluster(pruned)
    np.testing.assert_array_equal(layer.weights(shared) == 0, layer.weights(pruned) == 0)
    further = compress.prune(shared, sparsity=0.95)
    kept = layer.weights(further) != 0
    np.testing.assert_array_equal(layer.weights(further)[kept], layer.weights(shared)[kept])
    assert further.nbytes < 0.65 * shared.nbytes
    assert compress.quantize(shared, bits=16).to_bytes() == shared.to_bytes()


def test_huffman_codes_come_near_the_entropy(layer, weights, tmp_path):
    model = compress.quantize(layer(weights), bits=5)
    steps = np.round(layer.weights(model) / np.abs(weights).max(axis=0) * 15)
    shares = np.unique(steps, return_counts=True)[1] / steps.size
    entropy_bytes = -np.sum(shares * np.log2(shares)) * steps.size / 8
    assert entropy_bytes < len(model.to_bytes(huffman=True)) < 1.01 * entropy_bytes + 1600
    model.save(tmp_path / "a.msense", huffman=True)
    assert (tmp_path / "a.msense").stat().st_size < 0.6 * model.nbytes
    assert msense.load(tmp_path / "a.msense").to_bytes() == model.to_bytes()


@pytest.mark.parametrize(
    ("method", "settings", "shrinks"),
    [
        (compress.prune, {"sparsity": 0.92, "structure": "weights"}, 7),
        (compress.prune, {"sparsity": 0.85, "structure": "blocks"}, 5),
        (compress.prune, {"sparsity": 0.8, "structure": "blocks", "end": 0}, 4),
        (compress.prune, {"sparsity": 0.8, "structure": "units"}, 6),
        (compress.quantize, {"bits": 2}, 8),
        (compress.quantize, {"bits": 2, "rounding": "truncate"}, 8),
        (compress.quantize, {"bits": 2, "rounding": "stochastic"}, 8),
        (compress.cluster, {"clusters": 4}, 9),
        (compress.hash_weights, {"share": 0.15}, 5),
        (compress.binarize, {"layers": [0, 1, 2]}, 11),
        (compress.binarize, {"xnor": True}, 2),
        (compress.factorize, {"share": 0.25}, 3),
    ],
)
def test_retraining_keeps_accuracy_and_form(network, digits, method, settings, shrinks):
    before = network.to_bytes()
    small = method(network, digits.X, **settings, **QUICK)
    assert network.to_bytes() == before
    assert small.nbytes < network.nbytes / shrinks
    assert digits.score(small) > digits.score(network) - 0.05
    again = compress.retrain(small, digits.X, digits.y, epochs=1, learning_rate=1e-5)
    assert [s.form for s in again.stages] == [s.form for s in small.stages]
    assert digits.score(again) == pytest.approx(digits.score(small), abs=0.01)


def test_retraining_is_what_saves_hard_pruning(network, digits):
    at_once = compress.prune(network, sparsity=0.85, structure="blocks")
    assert digits.score(at_once) < 0.7
    taught = compress.retrain(at_once, digits.X, teacher=network, epochs=40)
    assert digits.score(taught) > 0.87


def test_a_seed_repeats(network, digits):
    def made(seed):
        return compress.prune(network, digits.X[:100], epochs=3, random_state=seed).to_bytes()

    assert made(1) == made(1) != made(2)


@pytest.mark.parametrize("structure", ["weights", "blocks"])
def test_convolutions_and_recurrent_layers_are_compressed_too(fit_images, digits, structure):
    model, images = fit_images(
        [layers.Conv2D(16, 3), layers.Conv2D(32, 3, stride=2), layers.GRU(48)]
    )
    pruned = compress.prune(model, images, sparsity=0.7, structure=structure, epochs=20)
    small = compress.quantize(pruned)
    assert small.nbytes < model.nbytes / 5
    assert all("255 uniform" in s.form for s in small.stages[2:4])
    assert digits.score(small) > digits.score(model) - 0.03
    np.testing.assert_array_equal(small.run(images[:20])[:1], small.run(images[:1]))


def test_xnor_convolutions_learn(fit_images, digits):
    model, images = fit_images([layers.Conv2D(16, 3), layers.Conv2D(32, 3), layers.MaxPool()])
    binary = compress.binarize(model, images, xnor=True, epochs=10, learning_rate=5e-3)
    assert [s.form for s in binary.stages if s.kind == "conv"] == ["", "XNOR"]
    assert digits.score(binary) > digits.score(model) - 0.03


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda m, X: compress.prune(m, 0.9), "give amounts by name"),
        (lambda m, X: compress.prune(m, sparsity=1), "sparsity must be"),
        (lambda m, X: compress.prune(m, structure="trees"), "one of weights, blocks, units"),
        (lambda m, X: compress.prune(m, epochs=3), "epochs is for retraining"),
        (lambda m, X: compress.prune(m, X, epochs=0), "epochs must be positive"),
        (lambda m, X: compress.prune(m, X, begin=0.8), "begin and end"),
        (lambda m, X: compress.prune(m, X[:, :5]), "X must be rows x 64"),
        (lambda m, X: compress.prune(m, X[:0]), "at least one example"),
        (lambda m, X: compress.prune(m, X * np.nan), "NaN"),
        (lambda m, X: compress.prune(m, X, ["cat"] * len(X)), "label 'cat'"),
        (lambda m, X: compress.prune(m, X, [1]), "a label for each"),
        (lambda m, X: compress.prune(m, layers=[3]), "only 3"),
        (lambda m, X: compress.prune(m, teacher=m), "teacher is for retraining"),
        (lambda m, X: msense.fine_tune("a.onnx", X, [0] * len(X)), "from convert or load"),
        (lambda m, X: compress.quantize(m, bits=12), "bits must be"),
        (lambda m, X: compress.quantize(m, train=True), "train needs X"),
        (lambda m, X: compress.cluster(m, clusters=300), "clusters must be"),
        (lambda m, X: compress.binarize(m, xnor=True), "need examples"),
        (lambda m, X: compress.cluster(compress.quantize(m, X)), "no float layer"),
        (lambda m, X: compress.cluster(msense.DNNClassifier()), "from convert or load"),
        (lambda m, X: msense.fine_tune(compress.prune(m), X, [0] * len(X)), "is compressed"),
    ],
)
def test_errors_name_the_cause(network, digits, call, message):
    with pytest.raises(ValueError, match=message):
        call(network, digits.X[:20])


def test_a_misspelt_setting_is_refused(network):
    with pytest.raises(TypeError, match="'sparsety' is no argument"):
        compress.prune(network, sparsety=0.5)
