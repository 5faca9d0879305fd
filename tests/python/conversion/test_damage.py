"""Neither ONNX nor TFLite has a checksum, so a damaged file may be another valid network."""

from pathlib import Path

import numpy as np
import onnx
import pytest

import msense

EXPORTED = Path(__file__).with_name("exported")
NAMES = [
    *("keras_cnn.onnx", "pytorch_gru_script.onnx", "pytorch_cnn_dynamo.onnx"),
    *("keras_cnn_int8.tflite", "keras_cnn_1d.tflite", "keras_lstm.tflite"),
]
WORDS = [0, 1, 2, 3, 0x7FFFFFFF, 0xFFFFFFFF, 0x7FC00000, 1 << 20]


def damaged(whole, rng):
    data = np.frombuffer(whole, np.uint8).copy()
    for at in rng.integers(len(data) - 4, size=rng.integers(1, 4)):
        if rng.random() < 0.6:
            data[at] ^= 1 << rng.integers(8)
        else:
            data[at - at % 4 :][:4].view("<u4")[0] = rng.choice(WORDS)
    return data.tobytes()


def outcome(path):
    try:
        model = msense.convert(path)
    except ValueError as error:
        return "refused" if str(error).startswith(str(path)) else repr(error)
    try:
        model.run(np.zeros((1, model.width), np.float32))
    except ValueError as error:
        return "converted" if "overflowed" in str(error) else repr(error)
    return "converted"


@pytest.mark.parametrize("name", NAMES)
def test_a_damaged_file_is_refused_by_name_or_gives_a_model_that_runs(name, tmp_path, rng):
    whole = (EXPORTED / name).read_bytes()
    outcomes = set()
    for _ in range(100):
        (tmp_path / name).write_bytes(damaged(whole, rng))
        outcomes.add(outcome(tmp_path / name))
    assert outcomes == {"refused", "converted"}


@pytest.mark.parametrize("name", ["keras_cnn.onnx", "keras_cnn_int8.tflite"])
def test_a_file_that_is_cut_short_is_refused(name, tmp_path):
    whole = (EXPORTED / name).read_bytes()
    for size in range(0, len(whole) * 3 // 4, 197):
        (tmp_path / name).write_bytes(whole[:size])
        assert outcome(tmp_path / name) == "refused"


@pytest.mark.parametrize(
    ("operator", "inputs", "numbers"),
    [
        ("Tile", ["x", "n"], [1, 10**9]),
        ("Expand", ["x", "n"], [10**9, 4]),
        ("Pad", ["x", "n"], [0, 0, 0, 10**10]),
        ("ConstantOfShape", ["n"], [10**5, 10**5]),
    ],
)
def test_a_few_bytes_cannot_ask_for_gigabytes(operator, inputs, numbers, tmp_path):
    x, y = (onnx.helper.make_tensor_value_info(n, onnx.TensorProto.FLOAT, (1, 4)) for n in "xy")
    node = onnx.helper.make_node(operator, inputs, ["y"])
    constant = onnx.numpy_helper.from_array(np.int64(numbers), "n")
    graph = onnx.helper.make_graph([node], "graph", [x], [y], [constant])
    onnx.save(onnx.helper.make_model(graph), tmp_path / "a.onnx")
    with pytest.raises(ValueError, match=f"{operator}.*too large"):
        msense.convert(tmp_path / "a.onnx")
