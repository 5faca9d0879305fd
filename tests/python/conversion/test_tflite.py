from pathlib import Path

import numpy as np
import pytest
from ai_edge_litert.interpreter import Interpreter

import msense

EXPORTED = Path(__file__).with_name("exported")


def litert(path, X):
    interpreter = Interpreter(str(path))
    interpreter.allocate_tensors()
    (source,), (result,) = interpreter.get_input_details(), interpreter.get_output_details()
    if source["dtype"] == np.int8:
        scale, zero = source["quantization"]
        X = np.clip(np.rint(X / scale) + zero, -128, 127).astype(np.int8)
    rows = []
    for x in X:
        interpreter.reset_all_variables()
        interpreter.set_tensor(source["index"], x.reshape(source["shape"]))
        interpreter.invoke()
        rows.append(interpreter.get_tensor(result["index"]).ravel())
    scale, zero = result["quantization"]
    return (np.array(rows, float) - zero) * (scale or 1)


@pytest.mark.parametrize("path", sorted(EXPORTED.glob("*.tflite")), ids=lambda path: path.stem)
def test_keras_exports_agree_with_litert(path, rng):
    if path.stem == "keras_gru":
        with pytest.raises(ValueError, match="WHILE"):
            msense.convert(path)
        return
    model = msense.convert(path)
    X = rng.normal(size=(30, *model.dimensions)).astype(np.float32)
    tolerance = 2 / 256 if "int8" in path.stem else 1e-5
    np.testing.assert_allclose(model.run(X), litert(path, X), atol=tolerance)


def images(data):
    return np.load(data / "cifar10_sample.npz")["X"].astype(np.float32)


def keywords(data):
    """Close to the MFCCs that the model was trained on, which are of log magnitudes."""
    clips = msense.load_dataset(data / "speech_commands" / "keywords.csv").X
    mfcc = msense.MFCC(frame_ms=30, hop_ms=20, low_hz=20, high_hz=4000, coefficients=10)
    cepstra = msense.Stack(49).transform(mfcc.transform(clips)).reshape(-1, 49, 10, 1) / 8.686
    cepstra[:, :, 0] = np.sqrt(2) * cepstra[:, :, 0] + 25
    return cepstra


def ambient_sounds(data):
    clips = msense.load_dataset(data / "esc10" / "index.csv").X
    bands = msense.LogMel(frame_ms=64, hop_ms=32, bands=128).transform(clips)
    return msense.Stack(5).transform(bands)


@pytest.mark.parametrize(
    ("name", "inputs", "bound"),
    [
        ("pretrainedResnet", images, 1e-4),
        ("pretrainedResnet_quant", images, 0.25),  # as far as LiteRT's own kernels are apart
        ("kws_ref_model", keywords, 0.02),
        ("ad01_int8", ambient_sounds, 1e-4),
    ],
)
def test_mlperf_tiny_agrees_with_litert_on_real_inputs(name, inputs, bound, data, hexagon):
    path, X = data / "mlperf_tiny" / f"{name}.tflite", inputs(data)
    model = msense.convert(path)
    outputs, expected = model.run(X), litert(path, X)
    same = outputs.argmax(axis=1) == expected.argmax(axis=1)
    np.testing.assert_allclose(outputs, expected, atol=bound)
    assert same.mean() >= 0.99
    np.testing.assert_allclose(model.on(hexagon).run(X[:3]), outputs[:3], atol=1e-5)
