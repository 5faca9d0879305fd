"""Threads, clusters and the cache change how a comparison runs, and never what it finds."""

from dataclasses import replace

import joblib
import numpy as np
import pytest
from distributed import Client, get_task_stream
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

import msense
from msense import _native as native
from msense.study import cache, fitting, recipes
from msense.study.extraction import Extractor


def findings(report):
    table = report.table.drop(columns=["latency_ms", "energy_mj"]).to_json()
    return (
        table,
        {name: counts.to_json() for name, counts in report.confusions.items()},
        report.notes,
    )


def compare(models, data, **options):
    options = {"folds": 3, "sample": 1, "n_jobs": 1, "show_progress": False} | options
    return findings(msense.compare(models, data, **options))


def tree(*steps, rate=8000, **settings):
    front = msense.PLP(rate), msense.Summary()
    return {"tree": make_pipeline(*front, *steps, msense.TreeClassifier(**settings))}


@pytest.fixture(scope="module")
def study(voices):
    """The default recipe, which also trains judges in inner folds."""
    short = replace(voices, X=[clip[:2000] for clip in voices.X])
    data, models = recipes.apply(short, ["gmm", "svm", "tree"])
    return models, data, compare(models, data, stress=True)


@pytest.fixture
def fits(monkeypatch):
    """A list that gets an element whenever a learner is trained."""
    calls, fit = [], fitting._fit
    monkeypatch.setattr(fitting, "_fit", lambda *job: (calls.append(job[0]), fit(*job))[1])
    return calls


def test_threads_find_the_same(study):
    models, data, expected = study
    assert compare(models, data, stress=True, n_jobs=3) == expected


def test_a_dask_cluster_finds_the_same_and_fills_the_cache(study, tmp_path, fits):
    models, data, expected = study
    local = {"host": "127.0.0.1", "dashboard_address": None, "local_directory": tmp_path / "dask"}
    with (
        Client(n_workers=2, threads_per_worker=1, processes=True, **local),
        joblib.parallel_config(backend="dask"),
        get_task_stream() as tasks,
    ):
        assert compare(models, data, stress=True, n_jobs=-1, cache=tmp_path) == expected
    assert sum("_numbered_fit" in task["key"] for task in tasks.data) == 9
    fits.clear()
    assert compare(models, data, stress=True, cache=tmp_path) == expected
    assert not fits


def test_an_interrupted_comparison_resumes(voices, tmp_path, fits, monkeypatch):
    expected, keep = compare(tree(), voices), fitting.keep

    def interrupting(entry, fitted):
        keep(entry, fitted)
        if len(list(tmp_path.iterdir())) == 2:
            raise KeyboardInterrupt

    monkeypatch.setattr(fitting, "keep", interrupting)
    with pytest.raises(KeyboardInterrupt):
        compare(tree(), voices, cache=tmp_path)
    fits.clear()
    assert compare(tree(), voices, cache=tmp_path) == expected
    assert len(fits) == 1


def test_nothing_stale_comes_from_the_cache(voices, tmp_path, fits, monkeypatch):
    def trains_anew(models, data=voices):
        fits.clear()
        compare(models, data, cache=tmp_path)
        return len(fits) == 3

    assert trains_anew(tree())
    assert not trains_anew(tree())
    assert not fits
    X = [clip.copy() for clip in voices.X]
    X[7][1000] += 0.01
    assert trains_anew(tree(), replace(voices, X=X))
    assert trains_anew(tree(), replace(voices, y=np.roll(voices.y, 1)))
    assert trains_anew(tree(), replace(voices, groups=np.roll(voices.groups, 1)))
    assert trains_anew(tree(rate=9000), replace(voices, rate=9000))
    assert trains_anew(tree(max_depth=2))
    assert trains_anew(tree(FunctionTransformer(np.abs)))
    assert trains_anew(tree(FunctionTransformer(np.tanh)))
    with msense.use_simd("scalar"):
        assert trains_anew(tree())
    for entry in tmp_path.iterdir():
        entry.write_bytes(entry.read_bytes()[:-9])
    assert trains_anew(tree())

    rebuilt = tmp_path / "rebuilt.so"
    rebuilt.write_bytes(b"another build")
    monkeypatch.setattr(native, "__file__", str(rebuilt))
    monkeypatch.setattr(cache, "_library", cache._library.__wrapped__)
    assert trains_anew(tree())


def halved(X):
    return X / 2


@pytest.mark.parametrize("function", [halved, lambda X: X / 2])
def test_code_without_a_version_is_not_cached(voices, tmp_path, function):
    *_, notes = compare(tree(FunctionTransformer(function)), voices, cache=tmp_path)
    assert not list(tmp_path.iterdir())
    assert "were not cached" in " ".join(notes)


def test_front_ends_share_their_frames_and_give_the_same_bits(voices):
    features, changed = Extractor(voices), []

    def quieter(clips):
        changed.extend(clips)
        return [clip / 2 for clip in clips]

    frames = [msense.SilenceGate(8000, threshold_db=-140), msense.PLP(8000, deltas=0)]
    for rest in [msense.Deltas(), msense.Summary()], [msense.Loudest(20)], []:
        expected = msense.convert(frames + rest).run([clip / 2 for clip in voices.X])
        for shared, alone in zip(
            features(frames + rest, "quieter", quieter), expected, strict=True
        ):
            np.testing.assert_array_equal(shared, alone)
    assert len(changed) == len(voices)


def test_a_short_clip_is_named_with_the_length_that_it_needs(voices):
    X = [*voices.X[:-1], voices.X[-1][:100]]
    with pytest.raises(
        ValueError, match="is too short: it has 100 samples, and the minimum is 240"
    ):
        compare(tree(), replace(voices, X=X))


def test_copies_of_raw_clips_are_those_that_augmented_trains_on(rng):
    data = msense.Dataset(
        rng.normal(size=(12, 20, 3)).astype(np.float32), np.arange(12) % 2, rate=9
    )
    model = msense.Augmented(msense.GMMClassifier(2), copies=2, gain_db=6, rotation=20)
    train = np.arange(2, 12)
    fitted = fitting.Preparer(data).prepare(model).fit(data.y, train)
    expected = model.fit(data.X[train], data.y[train]).estimator_
    assert fitted[-1].model_.to_bytes() == expected.model_.to_bytes()


@pytest.mark.parametrize(
    ("n_jobs", "budget", "threads"), [(-1, 10**9, 16), (-1, 1000, 2), (5, 1000, 5)]
)
def test_large_jobs_take_fewer_threads_by_default(n_jobs, budget, threads, voices, monkeypatch):
    asked = []
    monkeypatch.setattr(fitting, "cpu_count", lambda: 16)
    monkeypatch.setattr(fitting, "_BYTES_FOR_JOBS", budget)
    monkeypatch.setattr(
        fitting, "Parallel", lambda n, **options: asked.append(n) or joblib.Parallel(1, **options)
    )
    compare(tree(), voices, n_jobs=n_jobs)
    assert asked == [threads]


def test_the_size_of_a_blend_counts_the_copies_that_its_members_make(rng):
    data = msense.Dataset(rng.normal(size=(8, 100, 3)), np.arange(8) % 2, rate=25, kind="motion")
    data, models = recipes.apply(data, ["best"])
    assert fitting.Preparer(data).prepare(models["best"]).size == 7 * data.X.size
