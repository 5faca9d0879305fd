"""One model for the steps of a pipeline."""

from typing import Any

from sklearn.base import is_classifier
from sklearn.feature_selection import SelectorMixin
from sklearn.utils.validation import check_is_fitted

from msense import _native as native
from msense import labels
from msense.augmentation import Augmented
from msense.classifiers import Classifier
from msense.frontends import FrontEnd
from msense.model import Model
from msense.steps import steps_of


def _add_step(builder: Any, step: Any) -> None:
    if isinstance(step, FrontEnd):
        step.append_to(builder)
    elif isinstance(step, SelectorMixin):
        native.add_select(builder, step.get_support(indices=True))
    elif isinstance(step, Classifier):
        check_is_fitted(step, "model_")
        native.add_model(builder, step.model_.handle, False)
    else:
        from msense.conversion import scikit  # which imports most of scikit-learn

        scikit.add(builder, step)


def convert(estimator: Any) -> Model:
    """One model for a fitted front end, classifier, scikit-learn estimator or pipeline of them."""
    if isinstance(estimator, Model):
        return estimator
    if isinstance(estimator, Augmented):
        check_is_fitted(estimator)
        return convert(estimator.estimator_)
    steps = list(steps_of(estimator))
    if not steps:
        raise ValueError("there is nothing to convert")
    width = getattr(steps[0], "n_channels_", None) or getattr(steps[0], "n_features_in_", 1)
    rates = (step.input_rate for step in steps if isinstance(step, FrontEnd))
    builder = native.builder_new(width, next(filter(None, rates), 0))
    for step in steps:
        _add_step(builder, step)
    if is_classifier(steps[-1]):
        native.add_output(builder, "label", *labels.encode(steps[-1].classes_))
    return Model(native.builder_finish(builder), takes_rows=not isinstance(steps[0], FrontEnd))
