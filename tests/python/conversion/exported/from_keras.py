"""Writes the Keras exports in this folder: small networks with random weights."""

from pathlib import Path

import numpy as np
import tensorflow as tf
import tf2onnx
from tensorflow.keras import layers


def cnn(x):
    x = layers.Conv2D(6, (4, 3), (2, 1), "same")(x)
    x = layers.MaxPool2D()(layers.ReLU()(layers.BatchNormalization()(x)))
    x = layers.Add()([x, layers.DepthwiseConv2D(3, padding="same", activation="relu6")(x)])
    x = layers.Concatenate()([x, layers.Conv2D(4, 1, activation="tanh")(x)])
    return layers.GlobalAveragePooling2D()(layers.AveragePooling2D(2, padding="same")(x))


def cnn_1d(x):
    x = layers.MaxPool1D()(layers.Conv1D(8, 5, activation="relu")(x))
    x = layers.Conv1D(6, 3, padding="causal", dilation_rate=2, activation="relu")(x)
    return layers.Dense(9, "sigmoid")(layers.Flatten()(x))


def lstm(x):
    return layers.LSTM(4)(layers.LSTM(7, return_sequences=True)(x))


def gru(x):
    return layers.GRU(7)(x)


tf.keras.utils.set_random_seed(0)
for body, shape in [(cnn, (17, 12, 2)), (cnn_1d, (24, 3)), (lstm, (9, 5)), (gru, (9, 5))]:
    x = tf.keras.Input(shape, batch_size=1)
    network = tf.keras.Model(x, layers.Dense(5, "softmax")(body(x)))
    path = Path(__file__).with_name(f"keras_{body.__name__}")
    tf2onnx.convert.from_keras(network, output_path=f"{path}.onnx")
    converter = tf.lite.TFLiteConverter.from_keras_model(network)
    Path(f"{path}.tflite").write_bytes(converter.convert())
    if body in (cnn, cnn_1d):
        samples = np.random.default_rng(0).standard_normal((100, 1, 1, *shape), np.float32)
        converter.optimizations = [tf.lite.Optimize.DEFAULT]
        converter.representative_dataset = lambda samples=samples: map(list, samples)
        Path(f"{path}_int8.tflite").write_bytes(converter.convert())
