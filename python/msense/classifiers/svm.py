from dataclasses import KW_ONLY
from typing import Any

from sklearn.utils.metaestimators import available_if

from msense import _native as native
from msense.arrays import Floats
from msense.classifiers.base import Classifier, ClassWeight
from msense.settings import RandomState, choose, configure, parameters, positive, seed_from

KERNELS = {"linear": native.SVM_LINEAR, "poly": native.SVM_POLYNOMIAL, "rbf": native.SVM_RBF}


def _is_calibrated(svm: "SVMClassifier") -> bool:
    fitted = "model_" in vars(svm)
    if not (svm.model_.output().probabilities if fitted else svm.probability):
        raise AttributeError("probabilities need SVMClassifier(probability=True)")
    return True


@parameters
class SVMClassifier(Classifier):
    """A support vector machine for each pair of classes.

    Args:
        C: the price of a margin violation.
        kernel: "rbf", "poly" or "linear".
        gamma: a number, or "scale" for 1 / (features x variance).
        probability: calibrate by five-fold cross-validation, and predict the likeliest class.
        cache_mb: memory for kernel values, on each thread. A pair of classes whose matrix does not
            fit is solved in working sets that do.
    """

    C: float = 10
    _: KW_ONLY
    kernel: str = "rbf"
    gamma: float | str = "scale"
    degree: int = 3
    coef0: float = 0
    tolerance: float = 1e-3
    probability: bool = False
    cache_mb: float = 128
    standardize: bool = True
    class_weight: ClassWeight = None
    random_state: RandomState = 0
    n_jobs: int | None = None

    def _train(self, builder: Any, examples: Any, context: Any) -> None:
        config = configure(
            native.svm_defaults(),
            cost=positive("C", self.C),
            tolerance=self.tolerance,
            probability=self.probability,
            cache_bytes=int(positive("cache_mb", self.cache_mb) * 2**20),
            standardize=self.standardize,
            seed=seed_from(self.random_state),
        )
        configure(
            config.similarity,
            kernel=choose("kernel", self.kernel, KERNELS),
            gamma=0 if self.gamma == "scale" else positive("gamma", self.gamma),
            degree=self.degree,
            coef0=self.coef0,
        )
        native.train_svm(builder, examples, config, context)

    def decision_function(self, X: Any) -> Floats:
        """A score for each class, or one score, positive for the second, if there are two."""
        scores = self._scores(X)
        return scores[:, 1] - scores[:, 0] if scores.shape[1] == 2 else scores

    @available_if(_is_calibrated)  # type: ignore[untyped-decorator]
    def predict_proba(self, X: Any) -> Floats:
        return self._scores(X)
