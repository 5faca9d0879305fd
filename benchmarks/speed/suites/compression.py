"""Compressing, and running what is compressed."""

import logging
import tempfile
import zlib
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import scipy.sparse
from benchmarks.speed.harness import Case, close_to, plural
from benchmarks.speed.machine import Work
from benchmarks.speed.peers import as_onnx
from onnxruntime.quantization import CalibrationDataReader, quantize_static
from sklearn.cluster import KMeans
from sklearn.neural_network import MLPRegressor

import msense
from msense import _native as native
from msense import compress

RNG = np.random.default_rng(0)


def _layer(weights):
    builder = native.builder_new(len(weights), 0)
    native.add_dense(builder, weights, np.zeros((1, weights.shape[1])), native.IDENTITY)
    return msense.Model(native.builder_finish(builder))


def _weights_of(model):
    return model.run(np.eye(model.width, dtype=np.float32))


def _pruned(weights) -> Iterator[Case]:
    for structure in ("weights", "blocks"):
        model = compress.prune(_layer(weights), sparsity=0.9, structure=structure)
        dense = _weights_of(model)
        sparse = scipy.sparse.csr_array(dense.T)
        for rows in (1, 200):
            X = RNG.normal(size=(rows, len(weights))).astype(np.float32)
            columns = np.ascontiguousarray(X.T)
            peers = {
                "SciPy CSR": lambda s=sparse, c=columns: (s @ c).T,
                "NumPy dense": lambda d=dense, X=X: X @ d,
            }
            name = f"700 x 500 layer, {structure} -90%, {plural(rows)}"
            yield Case(
                name,
                2,
                lambda m=model, X=X: m.run(X),
                peers,
                close_to(1e-5),
                work=Work.of(model, X),
            )


def _calibration() -> Case:
    X = RNG.normal(size=(1000, 224)).astype(np.float32)
    network = MLPRegressor(hidden_layer_sizes=(128, 128, 128), random_state=0).partial_fit(
        X, X[:, :5]
    )
    model, folder = msense.convert(network), tempfile.TemporaryDirectory()
    graph = as_onnx(network)
    Path(folder.name, "float.onnx").write_bytes(graph)
    logging.disable(logging.WARNING)

    class Reader(CalibrationDataReader):
        def __init__(self):
            self.batches = iter([{"X": X}])

        def get_next(self):
            return next(self.batches, None)

    def onnx_runtime():
        paths = Path(folder.name, "float.onnx"), Path(folder.name, "int8.onnx")
        quantize_static(*paths, Reader(), per_channel=True)

    name = "int8 calibration of a 3 x 128 DNN, 1,000 rows"
    return Case(name, 2, lambda: compress.quantize(model, X), rivals={"ONNX Runtime": onnx_runtime})


def cases() -> Iterator[Case]:
    weights = RNG.normal(size=(700, 500)).astype(np.float32)
    layer = _layer(weights)
    yield from _pruned(weights)
    yield _calibration()

    def truncated_svd():
        u, s, vt = np.linalg.svd(weights, full_matrices=False)
        return u[:, :72] * s[:72] @ vt[:72]

    def factors():
        return _weights_of(compress.factorize(layer, share=0.25))

    yield Case("SVD of a 700 x 500 layer", 2, factors, {"NumPy": truncated_svd}, close_to(1e-3))
    k_means = KMeans(16, init=np.c_[np.linspace(-4, 4, 16)], n_init=1)
    rivals = {"scikit-learn": lambda: k_means.fit(weights.reshape(-1, 1))}
    yield Case("k-means of 350,000 weights", 2, lambda: compress.cluster(layer), rivals=rivals)

    small = compress.quantize(layer, bits=5)
    plain, coded = small.to_bytes(), small.to_bytes(huffman=True)

    def deflate():
        return (c := zlib.compressobj(strategy=zlib.Z_HUFFMAN_ONLY)).compress(plain) + c.flush()

    deflated = deflate()
    name = "Huffman coding of 350,000 weights of 5 bits"
    yield Case(name, 2, lambda: small.to_bytes(huffman=True), rivals={"zlib": deflate})
    rivals = {"zlib": lambda: msense.Model.from_bytes(zlib.decompress(deflated))}
    yield Case("loading those", 1, lambda: msense.Model.from_bytes(coded), rivals=rivals)
