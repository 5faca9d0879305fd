import pickle
import runpy
import subprocess

import numpy as np
import pytest
from sklearn.base import clone
from sklearn.pipeline import make_pipeline

import msense
from conftest import ROOT
from msense.applications import ContextClassifier, Design, route
from msense.applications.contexts import CHOICES
from msense.applications.designs import WIDTHS, widest
from msense.targets.device import read_processor


@pytest.fixture(scope="module")
def images(data):
    with np.load(data / "cifar100_contexts.npz") as file:
        X, y, contexts, test = (file[name] for name in ("X", "y", "context", "test"))
    return [(X[part], y[part], contexts[part]) for part in (~test, test)]


@pytest.fixture(scope="module")
def fitted(images):
    return ContextClassifier(Design(8), epochs=3).fit(*images[0])


@pytest.fixture
def blobs(rng):
    """Seven classes in contexts of one, two and four."""
    y = np.tile(np.arange(7), 30)
    return rng.normal(0, 0.2, (210, 7)) + np.eye(7)[y], y, np.array(list("abbcccc"))[y]


def test_real_images_get_the_answer_of_their_contexts_network(fitted, images):
    X, y, contexts = images[1]
    chosen = fitted.selector_.predict(X)
    expected = np.zeros((len(X), 20), np.float32)
    for name, expert in fitted.experts_.items():
        columns = np.searchsorted(fitted.classes_, expert.classes)
        expected[np.ix_(chosen == name, columns)] = expert.predict_proba(X[chosen == name])
    assert np.array_equal(fitted.predict_proba(X), expected)
    assert np.array_equal(fitted.model_.predict(X, "context"), chosen)
    assert np.mean(chosen == contexts) > 0.55  # chance is 0.25
    assert fitted.score(X, y) > 0.28  # and here 0.05


def test_only_the_chosen_network_is_counted_on_a_dsp(fitted, images, hexagon):
    X = images[1][0]
    names, firsts = np.unique(fitted.selector_.predict(X), return_index=True)
    assert len(names) == 4
    with fitted.model_.on(hexagon) as moved:
        ticks = moved.profile(X[firsts]).ticks
        assert moved.predict_proba(X[:8]) == pytest.approx(fitted.predict_proba(X[:8]), abs=1e-4)
    is_conv = [stage.kind == "conv" for stage in fitted.model_.stages]
    by_network = ticks[:, is_conv].reshape(4, 5, 3).sum(axis=2)
    assert np.array_equal(by_network > 0, np.column_stack([np.ones(4), np.eye(4)]))
    assert (
        ticks.sum(axis=1).max() < 1.1 * 2 * ticks[:, : len(fitted.selector_.stages) + 1].sum(1)[0]
    )


def test_it_saves_streams_and_offloads(fitted, images, worker, tmp_path):
    X = images[1][0][:50]
    expected = fitted.predict_proba(X)
    msense.convert(fitted).save(tmp_path / "a.msense")
    model = msense.load(tmp_path / "a.msense")
    assert np.array_equal(model.predict_proba(X), expected)
    assert np.array_equal(pickle.loads(pickle.dumps(fitted)).predict_proba(X[:1]), expected[:1])
    assert model.predict(X[:0]).shape == (0,)

    stream = model.stream()
    decisions = [d for chunk in np.split(X.reshape(50, -1), [1, 1, 9]) for d in stream.push(chunk)]
    assert np.array_equal([d.scores for d in decisions], expected)
    with msense.split(model, {"route": worker, "merge": "cpu"}) as placed:
        assert np.array_equal(placed.predict_proba(X), expected)
    with msense.share(model, {"cpu": 0.5, worker: 0.5}) as placed:
        assert np.array_equal(placed.predict_proba(X), expected)


def test_an_export_gives_the_same_labels(fitted, images, tmp_path):
    X = images[1][0][:20].astype(np.float32)
    fitted.model_.export(tmp_path / "c")
    sources = [*tmp_path.glob("c/*.c"), *tmp_path.glob("c/msense/*.c")]
    subprocess.check_call(["cc", *sources, "-lm", "-o", tmp_path / "model"])
    lines = subprocess.check_output([tmp_path / "model", "-"], input=X.tobytes()).splitlines()
    assert [line.split()[0].decode() for line in lines] == fitted.predict(X).tolist()


@pytest.mark.parametrize("shape", [(9, 14, 3), (20, 2), (7,)])
def test_the_formula_counts_each_weight_once_for_each_pixel_that_it_makes(shape, rng):
    design = Design(3)
    X = rng.normal(size=(10, *(1, 1, *shape)[-3:]))
    model = msense.NetworkClassifier(design.layers(shape), epochs=1).fit(X, [0, 1, 2, 3, 4] * 2)
    layers = [stage for stage in model.model_.stages if stage.kind in ("conv", "dense")]
    assert design.operations(shape, 5) == sum(s.work // 2 + s.width for s in layers)


def test_the_formula_on_the_papers_images():
    by_hand = 32**2 * 16 * 28 + 16**2 * 32 * 145 + 8**2 * 64 * 289 + 20 * (4 * 4 * 64 + 1)
    assert Design(16).operations((32, 32, 3), 20) == by_hand


@pytest.mark.parametrize("limit", [0.5, 31, 400, 9000, 1e9])
def test_the_widest_is_found_in_a_few_measurements(limit):
    measured = []

    def cost(width):  # not quite in proportion to the operations
        return 20 + 3 * width + width**2

    found = widest(lambda width: width**2, lambda w: measured.append(w) or cost(w) / limit)
    assert found == max((width for width in WIDTHS if cost(width) <= limit), default=None)
    assert len(measured) <= 5


def test_budgets_of_bytes_and_operations_are_filled_and_kept(blobs):
    for name, limit, cost in [
        ("max_bytes", 30_000, lambda fitted: fitted.model_.nbytes),
        ("max_operations", 3000, lambda fitted: fitted.operations_),
        ("max_ram", 12_000, lambda fitted: fitted.model_.footprint(blobs[0][:1]).ram),
    ]:
        fitted = ContextClassifier(epochs=1, **{name: limit}).fit(*blobs)
        wider = ContextClassifier(Design(fitted.design_.width + 2), epochs=1).fit(*blobs)
        assert cost(fitted) <= limit < cost(wider), name


def test_an_energy_budget_holds_for_every_example_on_a_microcontroller(blobs, emulators):
    def most_mj(fitted):
        with fitted.model_.on("cortex-m4") as moved:
            ticks = moved.profile(blobs[0][:7]).ticks.sum(axis=1)
        return read_processor("cortex-m4").cost(float(ticks.max()))[1]

    fitted = ContextClassifier(target="cortex-m4", max_energy_mj=0.005, int8=True).fit(*blobs)
    wider = ContextClassifier(Design(fitted.design_.width + 2), int8=True).fit(*blobs)
    assert most_mj(fitted) <= 0.005
    assert most_mj(wider) > 0.98 * 0.005  # the width is chosen untrained, and weights move counts
    assert fitted.costs_["latency_kind"] == "modelled"
    assert fitted.score(*blobs[:2]) > 0.95


def test_the_search_keeps_the_best_of_what_it_tried(rng):
    y = np.tile(np.arange(4), 25)
    X = rng.normal(size=(100, 16, 2))
    X[np.arange(100), :, y // 2] += np.where(y % 2, 0.5, -0.5)[:, np.newaxis]
    fitted = ContextClassifier(Design(4), search=True, epochs=6)
    table = fitted.fit(X, y, y // 2, groups=np.arange(100) // 10).search_
    assert len(table) == len(CHOICES["pooling"]) + len(CHOICES["activation"]) - 1
    assert table.accuracy.nunique() > 1
    assert fitted.design_ == Design(*table.iloc[table.accuracy.argmax(), :3])


def test_any_classifiers_can_be_routed_behind_one_front_end(voices):
    front_end = make_pipeline(msense.PLP(8000), msense.Summary())
    rows, y = front_end.fit_transform(voices.X), np.arange(len(voices.y)) % 3
    selector = msense.TreeClassifier().fit(rows, voices.y).model_
    kinds = msense.SVMClassifier(), msense.GMMClassifier(1), msense.ForestClassifier(5)
    experts = dict.fromkeys(selector.classes.tolist(), 7)
    for name, kind in zip(list(experts)[1:], kinds, strict=False):
        experts[name] = clone(kind).fit(rows, y).model_
    model = msense.convert([front_end, route(selector, experts)])
    expected = [
        experts[name].predict(row[np.newaxis])[0] if name != selector.classes[0] else 7
        for name, row in zip(selector.predict(rows), rows, strict=True)
    ]
    assert model.predict(voices.X).tolist() == expected
    clip = voices.X[5]
    (decision,) = model.stream(window=len(clip) / 8000).push(clip)
    assert decision.label == expected[5]


def test_bad_input_is_named(blobs):
    X, y, contexts = blobs
    for settings, arguments, message in [
        ({}, (X, y), "needs contexts"),
        ({}, (X, y, contexts[1:]), "210, 210 and 209"),
        ({}, (X, y, y * 0), "two different"),
        ({}, (X[:, 0], y, contexts), "one to three axes"),
        ({"max_bytes": 100}, blobs, "width of 2: it takes .* bytes, and the limit is 100"),
        ({"max_operations": 10}, blobs, "width of 2: it takes 199 operations"),
        ({"max_latency_ms": -1}, blobs, "max_latency_ms must be a positive"),
        ({"max_energy_mj": 1, "target": "command:true"}, blobs, "whose power is known"),
    ]:
        with pytest.raises(ValueError, match=message):
            ContextClassifier(**settings).fit(*arguments)
    with pytest.raises(ValueError, match="pooling must be one of max, average"):
        Design(pooling="least")

    selector = msense.TreeClassifier().fit(X, contexts).model_
    narrow = msense.TreeClassifier().fit(X[:, :3], y).model_
    for experts, message in [
        ({"a": 0, "b": 1}, "an expert for each"),
        ({"a": 0, "b": 1, "c": "two"}, "all be text"),
        ({"a": 0, "b": 1, "c": narrow}, "that for 'c' does not"),
        ({"a": 0, "b": 1, "c": msense.TreeClassifier()}, "expert for 'c' must be a model"),
    ]:
        with pytest.raises(ValueError, match=message):
            route(selector, experts)


def test_the_example(data, capsys, monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    example = runpy.run_path(str(ROOT / "examples" / "applications" / "contexts.py"))
    example["main"](data / "cifar100_contexts.npz", epochs=1)
    assert "operations" in capsys.readouterr().out
    assert msense.load("contexts.msense").nbytes <= 60_000
