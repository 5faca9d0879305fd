"""What the OpenCL target costs beside the CPU's own kernels.

python -m benchmarks.opencl
"""

import timeit

import numpy as np
from benchmarks.planning import CLASSES, untrained
from benchmarks.speed import problems
from sklearn.mixture import GaussianMixture

import msense
from msense.layers import Dense
from msense.offloading.opencl import device_name


def _least_us(model: msense.Model, X: np.ndarray) -> float:
    return 1e6 * min(timeit.repeat(lambda: model.run(X), number=1, repeat=30))


def main() -> None:
    frames = problems.frames(10_000, 32)
    mixture = GaussianMixture(128, covariance_type="diag", tol=1, random_state=0).fit(frames)
    gmm, dnn = msense.convert(mixture), untrained((224,), [Dense(128)] * 3)
    print(f"Measured on {device_name()}.\n")
    print("| work | `cpu`, us | `opencl`, us |\n|---|--:|--:|")
    for name, model, X, counts in [
        ("GMM of 128 x 32", gmm, frames, (500, 10_000)),
        (f"DNN 224-128-128-128-{CLASSES}", dnn, problems.noise(1024, 224), (1, 1024)),
    ]:
        for rows in counts:
            times = (
                f"{_least_us(model.on(target), X[:rows]):,.0f}" for target in ("cpu", "opencl")
            )
            print(f"| {name}, {rows:,} row{'s' * (rows > 1)} | {' | '.join(times)} |")


if __name__ == "__main__":
    main()
