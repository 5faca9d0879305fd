from pathlib import Path

import numpy as np
import onnx
import onnxruntime
import pytest
from onnxruntime import quantization
from skl2onnx import to_onnx
from sklearn.datasets import load_wine
from sklearn.decomposition import PCA
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.neural_network import MLPClassifier, MLPRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import msense

EXPORTED = Path(__file__).with_name("exported")
pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")


def runtime(path, X):
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    session = onnxruntime.InferenceSession(path, options)
    name = session.get_inputs()[0].name
    return np.array([session.run(None, {name: x[None]})[0].ravel() for x in X])


def inputs_for(model, rng, count=30):
    return rng.normal(size=(count, *model.dimensions)).astype(np.float32)


def one_node(path, operator, shape=(1, 4), **attributes):
    x, y = (onnx.helper.make_tensor_value_info(n, onnx.TensorProto.FLOAT, shape) for n in "xy")
    node = onnx.helper.make_node(operator, ["x"], ["y"], **attributes)
    onnx.save(onnx.helper.make_model(onnx.helper.make_graph([node], "graph", [x], [y])), path)
    return path


@pytest.mark.parametrize("path", sorted(EXPORTED.glob("*.onnx")), ids=lambda path: path.stem)
def test_exports_agree_with_onnx_runtime(path, rng, hexagon):
    model = msense.convert(path)
    X = inputs_for(model, rng)
    expected = runtime(path, X)
    np.testing.assert_allclose(model.run(X), expected, atol=1e-5)
    np.testing.assert_allclose(model.on(hexagon).run(X[:2]), expected[:2], atol=1e-5)


@pytest.mark.parametrize("per_channel", [False, True])
@pytest.mark.parametrize("kind", ["QInt8", "QUInt8"])
@pytest.mark.parametrize("name", ["pytorch_cnn_script", "keras_cnn_1d"])
def test_qdq_runs_in_int8(name, kind, per_channel, rng, tmp_path):
    source, path = EXPORTED / f"{name}.onnx", tmp_path / "int8.onnx"
    X = inputs_for(msense.convert(source), rng)
    samples = ({onnx.load(source).graph.input[0].name: x[None]} for x in X)

    class Reader(quantization.CalibrationDataReader):
        def get_next(self):
            return next(samples, None)

    quantization.quantize_static(
        source,
        path,
        Reader(),
        per_channel=per_channel,
        activation_type=quantization.QuantType[kind],
    )
    model = msense.convert(path)
    kinds = {stage.kind for stage in model.stages}
    assert "conv-int8" in kinds
    assert not {"conv", "dense"} & kinds
    np.testing.assert_allclose(model.run(X), runtime(path, X), atol=1.01 / 255)


@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize(
    "last",
    [
        MLPClassifier(9, max_iter=9),
        LogisticRegression(),
        MLPRegressor(max_iter=9),
        LinearRegression(),
    ],
    ids=str,
)
def test_skl2onnx_exports_keep_their_labels(last, classes, tmp_path):
    X, y = load_wine(return_X_y=True)
    X, y = X[y < classes].astype(np.float32), y[y < classes]
    labelled = hasattr(last, "predict_proba")
    pipeline = make_pipeline(StandardScaler(), PCA(5), last)
    pipeline.fit(X, np.array(["rosé", "red", "white"])[y] if labelled else y)
    onnx.save(to_onnx(pipeline, X[:1]), tmp_path / "model.onnx")
    model = msense.convert(tmp_path / "model.onnx", verify=X)
    assert model.largest_difference < 1e-4
    expected = pipeline.predict_proba(X) if labelled else pipeline.predict(X)[:, None]
    np.testing.assert_allclose(model.run(X), expected, atol=1e-4)
    if labelled:
        np.testing.assert_array_equal(model.predict(X), pipeline.predict(X))


def test_a_front_end_goes_before_it_and_the_whole_is_saved(rng, tmp_path):
    path = EXPORTED / "pytorch_conv_lstm_dynamo.onnx"
    clips = list(rng.normal(size=(4, 21, 3)).astype(np.float32))
    front_end = msense.Stack(21, channels_first=True).fit(clips)
    msense.convert([front_end, path], labels=["a", "b", "c"]).save(tmp_path / "MODEL.MSENSE")
    model = msense.convert(tmp_path / "MODEL.MSENSE")
    expected = runtime(path, [np.ascontiguousarray(clip.T) for clip in clips])
    np.testing.assert_allclose(model.run(clips), expected, atol=1e-5)
    assert list(model.predict(clips)) == ["abc"[i] for i in expected.argmax(axis=1)]
    with pytest.raises(ValueError, match="channels_first"):
        msense.convert([msense.Stack(21).fit(clips), path])


def test_an_unsupported_operator_is_refused_by_name(tmp_path):
    with pytest.raises(ValueError, match=r"model\.onnx: .*Cosh"):
        msense.convert(one_node(tmp_path / "model.onnx", "Cosh"))


def test_an_open_shape_must_be_given(tmp_path):
    path = one_node(tmp_path / "model.onnx", "Relu", ("batch", "time", 2))
    with pytest.raises(ValueError, match="input_shape"):
        msense.convert(path)
    assert msense.convert(path, input_shape=(7, 2)).dimensions == (7, 2)
