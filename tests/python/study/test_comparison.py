import re
from dataclasses import replace

import numpy as np
import pytest
from scipy.stats import binomtest
from sklearn.metrics import f1_score
from sklearn.model_selection import GroupKFold, cross_val_predict
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline

import msense
from msense.study.folds import split
from msense.study.interval import accuracy_interval


def pipeline(classifier=None, rate=8000):
    return make_pipeline(msense.PLP(rate), msense.Summary(), classifier or msense.TreeClassifier())


def test_scores_are_those_of_grouped_cross_validation(voices):
    report = msense.compare({"tree": pipeline()}, voices)
    predicted = cross_val_predict(
        pipeline(), voices.X, voices.y, groups=voices.groups, cv=GroupKFold(5)
    )
    row = report.table.iloc[0]
    assert row.accuracy == np.mean(predicted == voices.y)
    assert row.macro_f1 == f1_score(voices.y, predicted, average="macro")
    assert report.confusions["tree"].loc["calm", "weary"] == np.sum(
        (voices.y == "calm") & (predicted == "weary")
    )
    assert len(report.plot().axes) == 3


def test_a_target_runs_a_sample_or_everything(voices, hexagon):
    short = replace(voices, X=[clip[:1200] for clip in voices.X])
    for sample, size, source in (3, 3, "cpu"), (None, 40, "hexagon"):
        report = msense.compare({"tree": pipeline()}, short, ["cpu", hexagon], sample=sample)
        cpu, dsp = report.table.itertuples()
        assert (dsp.sample_size, dsp.accuracy_target, dsp.agreement, dsp.accuracy) == (
            size,
            source,
            1,
            cpu.accuracy,
        )
        assert dsp.latency_ms == pytest.approx(dsp.packets / 600e3, rel=1e-4)
        assert report.stages.query("target == 'hexagon'").cost.sum() == pytest.approx(
            dsp.packets, abs=5
        )


def test_a_model_that_does_not_fit_a_target_is_named_and_the_rest_go_on(voices, hexagon):
    models = {"tree": pipeline(), "dnn": pipeline(msense.DNNClassifier(epochs=1))}
    report = msense.compare(models, voices, ["hexagon:flash=200K"], sample=1)
    (row,) = report.table.itertuples()
    assert row.model == "tree"
    assert row.model_bytes + 20_000 < row.flash_bytes < 200 * 1024
    assert row.working_bytes + 500 < row.ram_bytes < row.working_bytes + 8000
    assert re.match(
        r"dnn is too big for hexagon:flash=200K: it needs [\d,]+ bytes", report.notes[0]
    )
    with pytest.raises(MemoryError, match=r"tree is too big .* of RAM, and 16,384 are available"):
        msense.compare(models, voices, ["cortex-m0"], sample=1)


def test_any_pipeline_runs_on_the_cpu_and_only_there(voices, hexagon):
    models = {"knn": pipeline(KNeighborsClassifier())}
    report = msense.compare(models, voices)
    assert report.table.latency_ms[0] > 0
    assert "knn was timed in Python" in report.notes[-1]
    assert len(report.plot().axes) == 1
    with pytest.raises(ValueError, match="knn can run only on the cpu"):
        msense.compare(models, voices, [hexagon])


def test_a_class_missing_from_a_training_fold_is_reported(voices):
    y = voices.y.copy()
    y[:2] = "rare"
    report = msense.compare({"tree": pipeline()}, replace(voices, y=y))
    assert "'rare' is missing from the training data of fold" in " ".join(str(report).split())


def test_data_without_groups_is_split_by_recording_and_says_so(voices):
    data = replace(voices, groups=None, recordings=np.arange(40) // 2)
    folds = split(data, 5, 0)
    np.testing.assert_array_equal(folds.test_fold[::2], folds.test_fold[1::2])
    assert all(len(set(data.y[folds.test_fold == fold])) == 4 for fold in range(5))
    assert "by recording" in " ".join(msense.compare({"tree": pipeline()}, data).notes)


def test_a_wrong_rate_is_an_error(voices):
    with pytest.raises(ValueError, match="the data is sampled at 8000 Hz, and 16000 Hz is needed"):
        msense.compare({"tree": pipeline(rate=16000)}, voices)


def test_names_stay_text_in_the_page(voices, tmp_path):
    data = replace(voices, y=np.char.add("<script>$", voices.y), notes=["<script>"])
    report = msense.compare({r"<script> $\x$": pipeline()}, data)
    for html in report.save(tmp_path).read_text(), report._repr_html_():
        assert "<script>" not in html
        assert "&lt;script&gt;" in html


def test_the_interval_is_wilsons_for_independent_examples():
    correct = np.arange(2000) < 1700
    expected = binomtest(1700, 2000).proportion_ci(method="wilson")
    assert accuracy_interval(correct, np.arange(2000)) == pytest.approx(expected, abs=1e-4)


def test_the_interval_covers_the_truth_when_people_differ(rng):
    people = np.repeat(np.arange(10), 30)
    intervals = np.array(
        [
            accuracy_interval(rng.random(300) < rng.beta(8, 2, 10)[people], people)
            for _ in range(1000)
        ]
    )
    assert 0.92 < np.mean((intervals[:, 0] < 0.8) & (intervals[:, 1] > 0.8)) < 0.985
