"""Convolutional, recurrent and int8 networks. Every contender runs the same file."""

import logging
import tempfile
import warnings
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import torch
from benchmarks.speed import peers
from benchmarks.speed.harness import Case, close_to
from benchmarks.speed.machine import DATA
from benchmarks.speed.own_model import beside_litert, by_batch
from onnxruntime import quantization
from torch import nn

import msense
from msense import layers

MLPERF_TINY = DATA / "mlperf_tiny"

warnings.simplefilter("ignore")  # the exporter is deprecated
logging.disable(logging.WARNING)
torch.set_num_threads(1)
torch.manual_seed(0)


class Last(nn.Module):
    def __init__(self, cell, inputs: int, units: int, depth: int = 1) -> None:
        super().__init__()
        self.cell, self.head = cell(inputs, units, depth, batch_first=True), nn.Linear(units, 12)

    def forward(self, x):
        return self.head(self.cell(x)[0][:, -1])


def ds_cnn() -> nn.Module:
    convolutions = [nn.Conv2d(1, 64, (10, 4), 2, (5, 1))]
    for _ in range(4):
        convolutions += [nn.Conv2d(64, 64, 3, padding=1, groups=64), nn.Conv2d(64, 64, 1)]
    body = (part for conv in convolutions for part in (conv, nn.BatchNorm2d(64), nn.ReLU()))
    return nn.Sequential(*body, nn.AdaptiveAvgPool2d(1), nn.Flatten(), nn.Linear(64, 12))


def cnn_1d() -> nn.Module:
    return nn.Sequential(
        *(nn.Conv1d(3, 24, 7, padding=3), nn.ReLU(), nn.MaxPool1d(2)),
        *(nn.Conv1d(24, 40, 5, padding=2), nn.ReLU(), nn.MaxPool1d(2)),
        *(nn.Flatten(), nn.Linear(40 * 31, 12)),
    )


def dnn() -> nn.Module:
    body = (part for width in (224, 128, 128) for part in (nn.Linear(width, 128), nn.ReLU()))
    return nn.Sequential(*body, nn.Linear(128, 5))


def noise(*shape: int) -> np.ndarray:
    return np.random.default_rng(0).normal(size=shape).astype(np.float32)


class Samples(quantization.CalibrationDataReader):
    def __init__(self, shape: tuple[int, ...]) -> None:
        self.batches = [{"x": noise(64, *shape)}]

    def get_next(self):
        return self.batches.pop() if self.batches else None


def exported(name: str, network, shape, targets: dict[int, float], int8=False) -> Iterator[Case]:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "network.onnx"
        batched = {"input_names": ["x"], "dynamic_axes": {"x": {0: "batch"}}}
        torch.onnx.export(network.eval(), (torch.zeros(1, *shape),), path, dynamo=False, **batched)
        # On x86, ONNX Runtime is fastest with unsigned activations. Without VNNI its sums then
        # saturate, unless the weights have 7 bits.
        if int8:
            unsigned = quantization.QuantType.QUInt8
            quantization.quantize_static(
                path,
                path,
                Samples(shape),
                per_channel=True,
                reduce_range=True,
                activation_type=unsigned,
            )
        model, others = msense.convert(path), {"ONNX Runtime": peers.onnx_runtime(path)}

    @torch.inference_mode()
    def pytorch(X):
        return network(torch.from_numpy(X)).numpy()

    others |= {} if int8 else {"PyTorch": pytorch}
    title, X = f"{name}, {'int8' if int8 else 'float'}", noise(max(targets), *shape)
    yield from by_batch(title, model, X, targets, others, close_to(0.03 if int8 else 1e-4))


def mlperf_tiny(name: str, file: str, target: float, tolerance: float) -> Case:
    return beside_litert(f"MLPerf Tiny {name}", MLPERF_TINY / file, None, target, tolerance)


def training(name: str, ours, network, shape, channels_first=False) -> Case:
    """One epoch with Adam in batches of 32. Only the work is alike, so nothing is compared."""
    X, y = noise(512, *shape), np.arange(512) % 12
    estimator = msense.NetworkClassifier(ours, epochs=1)
    rows = torch.from_numpy(X).movedim(-1, 1) if channels_first else torch.from_numpy(X)
    optimizer = torch.optim.AdamW(network.parameters(), fused=True)

    def pytorch() -> None:
        for batch, labels in zip(rows.split(32), torch.from_numpy(y).split(32), strict=True):
            optimizer.zero_grad()
            nn.functional.cross_entropy(network(batch), labels).backward()
            optimizer.step()

    title = f"training {name}, 512 examples"
    return Case(title, 2, lambda: estimator.fit(X, y), rivals={"PyTorch": pytorch})


def cases() -> Iterator[Case]:
    yield from exported("DS-CNN", ds_cnn(), (1, 49, 10), {1: 2, 64: 2})
    yield from exported("DS-CNN", ds_cnn(), (1, 49, 10), {1: 2}, int8=True)
    yield from exported("1-D CNN on 125 x 3", cnn_1d(), (3, 125), {1: 2, 64: 2})
    yield from exported("LSTM of 64 on 49 x 10", Last(nn.LSTM, 10, 64), (49, 10), {1: 2, 64: 2})
    yield from exported("2 GRUs of 50 on 125 x 6", Last(nn.GRU, 6, 50, 2), (125, 6), {1: 2, 64: 2})
    yield from exported("DNN 224-128-128-128-5", dnn(), (224,), {1: 6, 1024: 1.7}, int8=True)
    if MLPERF_TINY.is_dir():
        yield mlperf_tiny("keywords, int8", "kws_ref_model.tflite", 2, 0.02)
        yield mlperf_tiny("ResNet, float", "pretrainedResnet.tflite", 2, 1e-4)
        yield mlperf_tiny("ResNet, int8", "pretrainedResnet_quant.tflite", 2, 0.25)
        yield mlperf_tiny("autoencoder, int8", "ad01_int8.tflite", 2, 1e-4)
    plain = [layer for layer in msense.presets.ds_cnn() if not isinstance(layer, layers.Dropout)]
    yield training("DS-CNN", plain, ds_cnn(), (49, 10, 1), channels_first=True)
    ours = [layers.Conv1D(24, 7), layers.MaxPool(), layers.Conv1D(40, 5), layers.MaxPool()]
    yield training("the 1-D CNN", ours, cnn_1d(), (125, 3), channels_first=True)
    yield training("the LSTM", [layers.LSTM(64)], Last(nn.LSTM, 10, 64), (49, 10))
    ours = [layers.GRU(50, all_steps=True), layers.GRU(50)]
    yield training("the GRUs", ours, Last(nn.GRU, 6, 50, 2), (125, 6))
