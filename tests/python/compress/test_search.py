import json
import pickle

import numpy as np
import pytest
from sklearn.datasets import load_digits
from sklearn.pipeline import make_pipeline

import msense
from msense import compress
from msense.cli import main
from msense.compress.budget import Budget

QUICK = {"epochs": 10, "learning_rate": 5e-3, "show_progress": False}


@pytest.fixture(scope="module")
def shrunk(network, digits):
    groups = np.arange(len(digits.y)) // 100
    return compress.shrink(network, digits.X, digits.y, groups, max_bytes=8000, **QUICK)


def test_the_most_faithful_that_fits_is_chosen(shrunk, network, digits):
    table = shrunk.table
    fitting = table[table["fits"]]
    assert 7000 < shrunk.nbytes <= 8000
    assert len(fitting) > 8
    assert (fitting["model_bytes"] <= 8000).all()
    assert table[table["chosen"]]["agreement"].item() == fitting["agreement"].max()
    assert table["method"][0] == "original"
    assert digits.score(shrunk) > digits.score(network) - 0.04
    assert "300 held-out examples, from 3 of the 12 groups" in str(shrunk.search)


def test_the_result_is_a_model_with_a_plot(shrunk, digits):
    copy = pickle.loads(pickle.dumps(shrunk))
    np.testing.assert_array_equal(copy.predict(digits.X), shrunk.predict(digits.X))
    by_bytes, by_time = shrunk.plot().axes
    assert len(by_time.lines) == shrunk.table["agreement"].count() == len(by_bytes.lines) - 1


def test_a_model_gets_an_accuracy_only_on_examples_that_it_has_not_seen(shrunk, network, digits):
    assert shrunk.table["accuracy"].isna().all()
    assert "accuracy %" not in str(shrunk.search)
    unseen = digits.unseen, load_digits().target[-len(digits.unseen) :]
    table = compress.shrink(network, *unseen, max_bytes=10**6, unseen=True, **QUICK).table
    assert table["accuracy"].item() == pytest.approx(digits.score(network), abs=0.04)


def test_limits_are_known_by_their_names():
    budget = Budget.of("cpu", None, max_latency_ms=2, max_bytes=1000)
    assert budget.limits == {"latency_ms": 2, "model_bytes": 1000}


def test_it_says_how_close_it_came(network, digits):
    message = r"The closest is .*: it takes [\d,]+ bytes, and the limit is 500 bytes"
    with pytest.raises(compress.BudgetError, match=message) as caught:
        compress.shrink(network, digits.X, digits.y, max_bytes=500, **QUICK)
    assert not caught.value.search.table["fits"].any()
    assert f"{caught.value.search.table['model_bytes'].min():,} bytes" in str(caught.value)


def test_a_model_that_fits_comes_back_as_it_is(network, digits):
    same = compress.shrink(network, digits.X, digits.y, max_latency_ms=1e4, max_ram=10**7, **QUICK)
    assert same.to_bytes() == network.to_bytes()
    with pytest.raises(ValueError, match="give a budget"):
        compress.shrink(network, digits.X, digits.y)


@pytest.mark.parametrize("classifier", [msense.SVMClassifier(), msense.ForestClassifier(30)])
def test_classical_models_are_shrunk(digits, classifier):
    model = classifier.fit(digits.X, digits.y).model_
    settings = {"max_bytes": model.nbytes // 5, **QUICK, "epochs": 50}
    small = compress.shrink(classifier, digits.X, digits.y, **settings)
    assert small.table["accuracy"][0] < 0.995, "the judged model must not have seen them"
    fitting = small.table[small.table["fits"]]
    assert fitting[fitting["chosen"]]["accuracy"].item() == fitting["accuracy"].max()
    assert classifier.model_ is model
    assert small.nbytes <= model.nbytes / 5
    assert digits.score(small) > digits.score(model) - 0.05


def test_a_gmm_of_frames_is_shrunk_from_a_dataset(voices):
    pipeline = make_pipeline(msense.PLP(8000), msense.GMMClassifier(32))
    model = msense.convert(pipeline.fit(voices.X, voices.y))
    small = compress.shrink(model, voices, max_bytes=model.nbytes // 2, **QUICK)
    assert small.nbytes <= model.nbytes / 2
    assert np.mean(small.predict(voices.X) == voices.y) > 0.85


def test_budgets_hold_on_another_target(digits, emulators):
    model = msense.ForestClassifier(30).fit(digits.X, digits.y).model_
    small = compress.shrink(
        model, digits.X, digits.y, max_latency_ms=0.03, target="cortex-m4", **QUICK
    )
    chosen = small.table[small.table["chosen"]]
    assert chosen["latency_kind"].item() == "modelled"
    assert small.table["latency_ms"][0] > 0.03 >= chosen["latency_ms"].item()


def test_the_command(voice_pipeline, voice_index, tmp_path, capsys):
    original, small = tmp_path / "a.msense", tmp_path / "b.msense"
    msense.convert(voice_pipeline).save(original)
    command = ["compress", str(original), str(voice_index), "--epochs", "4", "-o"]
    options = ["--max-bytes", "12K", "--json", "--huffman", "--plot", str(tmp_path / "p.png")]
    assert main([*command, str(small), *options]) == 0
    rows = json.loads(capsys.readouterr().out)
    assert sum(row["chosen"] for row in rows) == 1
    assert small.stat().st_size < msense.load(small).nbytes <= 12 * 1024
    assert (tmp_path / "p.png").read_bytes().startswith(b"\x89PNG")

    assert main([*command, str(original), "--max-bytes", "12K"]) == 1
    assert "overwrite the original" in capsys.readouterr().err
    assert main([*command, str(tmp_path / "c.msense"), "--max-bytes", "99"]) == 1
    assert "The front end, which is not compressed, is too much" in capsys.readouterr().err
    assert not (tmp_path / "c.msense").exists()


def test_counts_from_an_unknown_processor_are_not_taken_for_nanoseconds(network, digits, hexagon):
    behind = msense.targets.prepare(hexagon)
    with pytest.raises(ValueError, match="counts packets, and no profile"):
        compress.shrink(network, digits.X[:8], digits.y[:8], max_latency_ms=1, target=behind)
