from pathlib import Path

import numpy as np
import pytest

import msense

EXPORTED = Path(__file__).parents[1] / "conversion" / "exported"


def examples(model, rng, classes):
    y = np.arange(150) % classes
    means = rng.normal(size=(classes, *model.dimensions))
    return (means[y] + 0.3 * rng.normal(size=(150, *model.dimensions))).astype(np.float32), y


@pytest.mark.parametrize(
    "name",
    [
        "keras_cnn_1d.tflite",
        "keras_lstm.tflite",
        "pytorch_bigru_script.onnx",
        "pytorch_cnn_dynamo.onnx",
    ],
)
@pytest.mark.parametrize("labels", [[2, 0, 1], ["walk", "run", "sit", "lie"]], ids=["known", "new"])
def test_an_imported_network_learns_and_the_original_stays(name, labels, rng):
    model = msense.convert(EXPORTED / name)
    before = model.to_bytes()
    X, y = examples(model, rng, len(labels))
    y = np.array(labels)[y]
    tuned = msense.fine_tune(model, X[:100], y[:100], epochs=100, learning_rate=0.01)
    assert np.mean(tuned.predict(X[100:]) == y[100:]) > 0.9
    assert tuned.dimensions == model.dimensions
    assert model.to_bytes() == before


def test_frozen_layers_keep_their_weights(rng):
    model = msense.convert(EXPORTED / "keras_cnn_1d.tflite")
    X, y = examples(model, rng, 5)

    def changed(frozen):
        tuned = msense.fine_tune(model, X, y, frozen=frozen)
        old, new = (np.frombuffer(m.to_bytes(), np.float32) for m in (model, tuned))
        return len(np.setdiff1d(old[np.abs(old) > 1e-9], new))

    # The last two layers have 9 x 5 and 60 x 9 weights.
    assert 45 <= changed(-1) <= 47
    assert 540 <= changed([0, 1, 3]) <= 542
    with pytest.raises(ValueError, match="only 4 layers"):
        changed([4])


def test_the_front_end_is_kept(voices, voice_pipeline):
    model = msense.convert(voice_pipeline)
    swapped = np.roll(model.classes, 1)[np.searchsorted(model.classes, voices.y)]
    tuned = msense.fine_tune(model, voices.X, swapped, epochs=200, learning_rate=0.01)
    assert np.mean(tuned.predict(voices.X) == swapped) > 0.95


def test_an_int8_network_is_refused(rng):
    model = msense.convert(EXPORTED / "keras_cnn_int8.tflite")
    with pytest.raises(ValueError, match="float network"):
        msense.fine_tune(model, *examples(model, rng, 5))
