import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.base import clone
from sklearn.pipeline import make_pipeline

import msense


def by(statistic, *front):
    return make_pipeline(*front, msense.Statistics([statistic]), msense.DNNClassifier((8,)))


@pytest.fixture
def clips(rng):
    """The class is in the spread. The mean tells the group, whose class it gives away."""
    groups = np.repeat(np.arange(12), 10)
    y = groups % 2
    noise = rng.normal(size=(120, 50, 1))
    X = (noise - noise.mean(1, keepdims=True)) * (1 + y / 2)[:, None, None] + groups[:, None, None]
    return X, y, groups


def test_it_is_the_weighted_product_of_its_members_on_one_front_end(voices):
    members = {name: by(name, msense.PLP(8000)) for name in ("mean", "std")}
    blend = msense.Blend(members).fit(voices.X, voices.y, voices.groups)
    product = 1
    for name, weight in blend.weights_.items():
        own = clone(members[name]).fit(voices.X, voices.y).predict_proba(voices.X)
        product *= np.maximum(own, 1e-3) ** weight
    model = msense.convert(blend)
    assert_allclose(model.predict_proba(voices.X), product / product.sum(1)[:, None], atol=1e-5)
    assert len(blend.weights_) == 2
    assert [stage.kind for stage in model.stages].count("plp") == 1


def test_a_member_that_only_knows_people_is_dropped_and_compare_passes_the_groups(clips):
    memory = make_pipeline(msense.Statistics(["mean"]), msense.ForestClassifier(10))
    blend = msense.Blend({"mean": memory, "std": by("std")})
    assert "mean" in blend.fit(*clips[:2]).weights_
    assert list(blend.fit(*clips).weights_) == ["std"]
    stages = msense.compare({"blend": blend}, msense.Dataset(*clips, rate=50)).stages
    assert "forest" not in stages.to_numpy()


def test_reserves_are_tried_only_when_needed(clips):
    fails = make_pipeline(msense.Statistics(["no such"]), msense.DNNClassifier())
    assert list(msense.Blend({"std": by("std")}, reserves={"x": fails}).fit(*clips).weights_) == [
        "std"
    ]
    assert (
        "std"
        in msense.Blend({"slope": by("slope")}, reserves={"std": by("std")}).fit(*clips).weights_
    )


def test_rows_and_too_few_groups(rng):
    X, y = rng.normal(size=(40, 3)), np.arange(40) % 2
    X[:, 0] += 6 * y
    members = {"dnn": msense.DNNClassifier(), "tree": msense.TreeClassifier()}
    blend = msense.Blend(members).fit(X, y, groups=np.zeros(40))
    assert blend.weights_ == {"dnn": 0.5, "tree": 0.5}
    assert (msense.convert(blend).predict(X) == y).all()
    with pytest.raises(ValueError, match="svm gives no probabilities"):
        msense.Blend({"svm": msense.SVMClassifier()}).fit(X, y)


def test_quantizing_reaches_every_member(rng):
    X = rng.normal(size=(300, 5))
    members = {"dnn": msense.DNNClassifier(), "forest": msense.ForestClassifier(20)}
    model = msense.convert(msense.Blend(members).fit(X, X[:, 0] > 0, groups=np.zeros(300)))
    small = msense.compress.quantize(model)
    assert "forest" not in [stage.kind for stage in small.stages]
    assert small.nbytes < 0.4 * model.nbytes
    assert np.mean(small.predict(X) == model.predict(X)) > 0.98
