"""Recognises 20 objects in four contexts, with the widest networks that fit in 60,000 bytes.

python contexts.py cifar100_contexts.npz
"""

import sys

import numpy as np

from msense.applications import ContextClassifier


def main(path, epochs=30):
    with np.load(path) as file:
        X, y, contexts, test = (file[name] for name in ("X", "y", "context", "test"))
    classifier = ContextClassifier(max_bytes=60_000, int8=True, epochs=epochs)
    model = classifier.fit(X[~test], y[~test], contexts[~test]).model_
    model.save("contexts.msense")

    print(f"{classifier.design_}: {classifier.operations_:,} operations, {model.nbytes:,} bytes")
    print(f"contexts right: {np.mean(model.predict(X[test], 'context') == contexts[test]):.1%}")
    print(f"objects right: {np.mean(model.predict(X[test]) == y[test]):.1%}")


if __name__ == "__main__":
    main(sys.argv[1]) if len(sys.argv) == 2 else sys.exit(__doc__)
