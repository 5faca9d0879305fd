"""The harness's own logic, on a clock that the tests move themselves."""

import re
from pathlib import Path

import joblib
import numpy as np
import pytest
from benchmarks.speed import display, harness, machine, own_model
from benchmarks.speed.__main__ import PAGE, SUITES
from benchmarks.speed.harness import Bound, Case, Timing
from benchmarks.speed.results import Results
from sklearn.tree import DecisionTreeClassifier

import msense

SETTING = {"processor": "Zen", "kernels": "avx2", "clock": "the wall clock"}
EXPORTED = Path(__file__).parent / "conversion" / "exported"


class Stopwatch:
    def __init__(self):
        self.now, self.order = 0, []

    def __call__(self):
        return self.now

    def taking(self, seconds, result=1):
        def call():
            self.now += seconds
            self.order.append(seconds)
            return result

        return call


def results_of(**suites):
    rows = {suite: {row.name: row for row in rows} for suite, rows in suites.items()}
    return Results(SETTING, {"GB/s": 9}, {"numpy": "2"}, rows)


def timing(name, ours, theirs, target=2, least=None):
    return Timing(name, target, {"msense": [ours] * 3, "peer": [theirs]}, [], least)


def test_contenders_take_turns_and_the_fastest_peer_sets_the_ratio():
    clock = Stopwatch()
    peers, rivals = {"slow": clock.taking(3)}, {"quick": clock.taking(0.04, "another result")}
    row = harness.run(
        Case("work", 5, clock.taking(0.01), peers, rivals=rivals, narrow=False), clock
    )
    assert clock.order == [3, *[0.04, 0.01] * (2 + harness.ROUNDS)]
    assert display.line(row) == "| work | 10 ms | 0% |  |  | quick ~ | 40 ms | **4.0** | 5 |"


def test_a_peer_that_disagrees_is_not_timed():
    with pytest.raises(AssertionError, match="work: msense and other disagree"):
        harness.run(Case("work", 2, lambda: 1, {"other": lambda: 2}))


def test_level_is_enough_only_against_a_peer_at_the_limit():
    assert timing("work", 1, 1, least=0.9).met
    assert not timing("work", 1, 1, least=0.8).met


def test_work_is_counted_from_the_shapes(rng):
    X = rng.normal(size=(50, 30)).astype(np.float32)
    dnn = msense.DNNClassifier((200,), epochs=1).fit(X, np.arange(50) % 4)
    work = machine.Work.of(dnn.model_, X)
    assert work.flops == pytest.approx(2 * 50 * (30 * 200 + 200 * 4), rel=0.05)
    assert work.size == pytest.approx(4 * (50 * 34 + 34 * 200), rel=0.05)


def test_runs_merge_through_json_unless_their_machines_differ(tmp_path):
    kept, replaced, new = timing("a", 1, 3), timing("b", 1, 4), Bound("c", 2, 1, "s")
    results_of(one=[kept, timing("b", 1, 1)]).save(tmp_path / "first.json")
    results_of(one=[replaced], two=[new]).save(tmp_path / "second.json")
    merged = Results.load(tmp_path / "first.json")
    merged.merge(Results.load(tmp_path / "second.json"))
    assert merged == results_of(one=[kept, replaced], two=[new])
    assert display.tally(merged).startswith("2 of 3 ")
    display.plot(merged, tmp_path / "plot.svg")
    assert "times as fast" in (tmp_path / "plot.svg").read_text()
    with pytest.raises(ValueError, match="cannot merge"):
        merged.merge(Results(SETTING | {"processor": "another"}))


def test_the_page_gets_new_tables_and_keeps_its_prose():
    def prose(page):
        return re.sub(r"(?m)^<!-- speed.*\n(.+\n)*", "", page)

    page = PAGE.read_text()
    rewritten = display.rewrite(page, results_of(**{s: [timing("new", 1, 3)] for s in SUITES}))
    assert prose(rewritten) == prose(page)
    assert rewritten.count("| new | 1 s |") == rewritten.count("| work |") == len(SUITES)
    with pytest.raises(ValueError, match="only one has audio, bounds"):
        display.rewrite(page, results_of(features=[timing("new", 1, 3)]))


def test_users_models_agree_with_their_own_runtimes(tmp_path, rng, voice_pipeline):
    tree = DecisionTreeClassifier().fit(rng.normal(size=(50, 4)), np.arange(50) % 3)
    joblib.dump(tree, tmp_path / "tree.joblib")
    msense.convert(voice_pipeline).save(tmp_path / "voices.msense")
    for path, peers in {
        EXPORTED / "keras_cnn.onnx": {"ONNX Runtime"},
        EXPORTED / "keras_cnn_int8.tflite": {"LiteRT"},
        tmp_path / "tree.joblib": {"scikit-learn"},
        tmp_path / "voices.msense": set(),
    }.items():
        ran = set().union(*map(harness.check, own_model.cases(path, None)))
        assert ran - {harness.NARROW} == {harness.OURS} | peers
