"""The studies of OMAD and cDeepArch run, on inputs too small for their figures to mean much."""

import pytest
from benchmarks.papers import cdeeparch, omad
from benchmarks.papers.study import Study


@pytest.fixture
def tables_of(data, emulators, tmp_path):
    def run(parts):
        study = Study("test", data, tmp_path, quick=True)
        for part in parts:
            part(study)
        return study.tables

    return run


def test_omad(tables_of):
    tables = tables_of(omad.PARTS)
    assert tables["detection"]["bytes"].is_monotonic_decreasing
    assert (tables["detection"][omad.APART] > 75).all()
    assert tables["blinks"].loc["mean", "MNE's events"] == 16
    assert tables["settings"][omad.RANDOM].mean() > tables["settings"][omad.APART].mean()
    sizes = tables["sparsity"]["KB, weights"].unstack()
    assert (sizes[50] < 0.7 * sizes[0]).all()


def test_cdeeparch(tables_of):
    tables = tables_of(cdeeparch.PARTS)
    decomposed, single = tables["decomposition"]["operations"]
    assert single == pytest.approx(decomposed, rel=0.05)
    assert tables["choices"]["held out"].notna().all()
    dsp = tables["formula"].loc["hexagon"]
    assert dsp["its ms"] <= dsp["budget, ms"]
