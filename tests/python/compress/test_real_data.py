"""The headline results of benchmarks/compression.py, with one seed and without their times."""

from dataclasses import replace

import pytest
from benchmarks.compression import STUDIES


@pytest.mark.parametrize(
    ("study", "method", "size", "smaller", "loss", "least"),
    [
        ("emodb", "blocks -90%, 8 bits", "bytes", 20, 2, 77),
        ("speakers", "blocks -90%, 8 bits", "bytes", 20, 2, 90),
        ("omad", "units -50%, int8", "bytes", 10, 3, 80),
        ("keywords", "blocks -85%, 16 clusters", "stored", 35, 2, 77),
        ("svm", "vectors -30%, 4 bits", "bytes", 8, 2, 80),
    ],
)
def test_it_is_smaller_and_as_accurate(data, study, method, size, smaller, loss, least):
    one = replace(STUDIES[study], seeds=1, methods={method: STUDIES[study].methods[method]})
    one = replace(one, folds=2) if study == "keywords" else one  # which is by far the largest
    original, small = one.rows(data, from_scratch=False).values()
    assert original["accuracy"] >= least
    assert small[size] <= original["bytes"] / smaller
    assert small["accuracy"] >= original["accuracy"] - loss
