"""Teaching a small network to answer as another classifier does."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from msense import _native as native
from msense import labels, runtime
from msense.building.drafts import draft
from msense.building.examples import class_numbers, classes_of, examples_for, flat, run_with_owners
from msense.building.parts import (
    chain,
    checked,
    classifier_of,
    first_stages,
    front_end_of,
    with_classifier,
)
from msense.compress.applying import fit_config
from msense.layers import Dense, Layer
from msense.model import Model

Student = Sequence[int | Layer]

_LOG_ODDS_AT_THE_MARGIN = 6


def _untrained(
    student: Student, rows: Any, shape: Sequence[int], outputs: int, softmax: bool
) -> Any:
    if np.prod(shape) != rows.shape[1]:
        raise ValueError(f"shape must multiply to the {rows.shape[1]} features, not be {shape}")
    layers = [Dense(layer) if isinstance(layer, int | np.integer) else layer for layer in student]
    builder = draft(layers, rows, shape, outputs)
    if softmax:
        native.add_softmax(builder)
    return native.builder_finish(builder)


def _with_confidence(classifier: Model) -> Model:
    """An SVM's votes do not say how sure it is, so its margins are taken as log-odds instead."""
    if classifier.stages[-1].kind != "vote":
        return classifier
    builder = chain(first_stages(classifier, len(classifier.stages) - 1))
    native.add_affine(builder, [[_LOG_ODDS_AT_THE_MARGIN], [0]], native.IDENTITY)
    native.add_couple(builder, classifier.output().width)
    return Model(native.builder_finish(builder))


def _summarised(teacher: Model) -> Model:
    """The front end of a teacher that scores frame by frame, with one row for each window."""
    builder = chain(front_end_of(teacher))
    native.add_summary(builder)
    return Model(native.builder_finish(builder))


def _from_answers(
    teacher: Model, X: Any, y: Any, student: Student, training: dict[str, Any]
) -> Model:
    """Such a teacher cannot be asked about blended rows, so its answers are blended instead."""
    front_end = _summarised(teacher)
    rows, owners = run_with_owners(front_end, X)
    answers = flat(teacher.predict_proba(X))
    fit = fit_config(len(rows), training)
    if y is not None:
        known = np.eye(answers.shape[1])[class_numbers(classes_of(teacher), y, len(X))[owners]]
        answers = fit.imitation * answers + (1 - fit.imitation) * known
    builder = chain(front_end)
    network = _untrained(student, rows, rows.shape[1:], answers.shape[1], softmax=True)
    native.train_network(builder, network, [], (rows, answers), fit, runtime.context())
    labels.add_output(builder, teacher.output().name, teacher.classes)
    return Model(native.builder_finish(builder))


def distill(
    teacher: Model,
    X: Any,
    y: Any = None,
    *,
    student: Student = (32,),
    shape: Sequence[int] | None = None,
    **training: Any,
) -> Model:
    """A new network behind the teacher's front end, trained on the teacher's answers.

    The teacher is any model: a network, an SVM, a forest or a GMM. Behind a GMM's frames, the
    student reads their `Summary`.

    Args:
        student: its hidden layers, as `layers` or as numbers of dense units.
        shape: what convolutional or recurrent layers are to take the features as, channels last.
    """
    training = {"learning_rate": 5e-3, "weight_decay": 1e-3} | training
    classifier = classifier_of(checked(teacher, X))
    if teacher.output().per_window and not front_end_of(teacher).output().per_window:
        return _from_answers(teacher, X, y, student, training)
    examples = examples_for(teacher, X, y)
    rows = examples[0]
    fit = fit_config(len(rows), training)
    tutor = _with_confidence(classifier)
    fit.teacher = tutor.handle
    output = classifier.output()
    classifies = output.probabilities or output.classes is not None
    shape = classifier.dimensions if shape is None else shape
    network = _untrained(student, rows, shape, output.width, classifies)
    builder = native.builder_new(rows.shape[1], 0)
    native.train_network(builder, network, [], examples, fit, runtime.context())
    return with_classifier(teacher, Model(native.builder_finish(builder)))
