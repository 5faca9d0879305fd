"""How many times faster than in float32 one layer takes one row, with all stages that it needs.

python -m benchmarks.compressed_layers
"""

import numpy as np
from benchmarks.compression import times_of

import msense
from msense import _native as native
from msense.compress import binarize, cluster, hash_weights, prune, quantize

FORMS = {
    "float32": lambda m, X: m,
    "blocks -90%": lambda m, X: prune(m, sparsity=0.9, structure="blocks"),
    "weights -90%": lambda m, X: prune(m, sparsity=0.9, structure="weights"),
    "float16": lambda m, X: quantize(m, bits=16),
    "int8": quantize,
    "8-bit weights": lambda m, X: quantize(m),
    "4 bits or 16 clusters": lambda m, X: cluster(m),
    "hashed": lambda m, X: hash_weights(m, X, epochs=1),
    "binary weights": lambda m, X: binarize(m, layers=[0]),
    "XNOR": lambda m, X: binarize(m, X, xnor=True, layers=[0], epochs=1),
}


def main() -> None:
    rng = np.random.default_rng(0)
    costs = {}
    for inputs, outputs in ((256, 256), (777, 333), (1024, 1024)):
        X = rng.normal(size=(8, inputs)).astype(np.float32)
        builder = native.builder_new(inputs, 0)
        weights = rng.normal(size=(inputs, outputs))
        native.add_dense(builder, weights, np.zeros((1, outputs)), native.RELU)
        layer = msense.Model(native.builder_finish(builder))
        models = [make(layer, X) for make in FORMS.values()]
        costs[f"{inputs} x {outputs}"] = times_of(models, X)
        if inputs > 256:
            continue
        if "avx512" in msense.simd_levels():
            with msense.use_simd("avx2"):
                costs["AVX2"] = times_of(models, X)
        for target in ("aarch64", "hexagon", "cortex-m4"):
            costs[target] = np.array(
                [model.on(target).profile(X[:1]).ticks.sum() for model in models]
            )
    print("| form |", " | ".join(costs), "|")
    for i, name in enumerate(FORMS):
        cells = (f"{cost[0] / cost[i]:.1f}" if i else f"{cost[0]:,.6g}" for cost in costs.values())
        print(f"| {name} |", " | ".join(cells), "|")


if __name__ == "__main__":
    main()
