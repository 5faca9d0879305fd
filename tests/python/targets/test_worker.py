import numpy as np
import pytest
from sklearn.pipeline import make_pipeline

import msense
from msense.targets.device import read_processor


@pytest.mark.parametrize(
    "steps",
    [
        (msense.Summary(), msense.DNNClassifier((20, 20), activation="tanh")),
        (msense.GMMClassifier(5),),
        (msense.Summary(), msense.SVMClassifier()),
        (msense.Summary(), msense.SVMClassifier(kernel="poly", probability=True)),
        (msense.Summary(), msense.ForestClassifier(9)),
    ],
    ids=lambda steps: str(steps[-1]),
)
def test_hexagon_agrees_with_the_cpu_from_samples_to_label(steps, voices, hexagon):
    model = msense.convert(make_pipeline(msense.PLP(), *steps).fit(voices.X, voices.y))
    clips = [clip[:2500] for clip in voices.X[::9]]
    with model.on(hexagon) as remote:
        np.testing.assert_allclose(remote.run(clips), model.run(clips), atol=1e-4)
        np.testing.assert_array_equal(remote.predict(clips), model.predict(clips))


def test_packets_are_counted_for_each_stage_and_repeat(voice_pipeline, voices, hexagon):
    with msense.convert(voice_pipeline).on(hexagon) as model:
        profile = model.profile([voices.X[0][:4000], voices.X[0][:8000]])
        np.testing.assert_array_equal(
            profile.ticks, model.profile([voices.X[0][:4000], voices.X[0][:8000]]).ticks
        )
    assert (profile.unit, profile.kind, profile.ticks.shape) == (
        "packets",
        "counted",
        (2, len(model.stages)),
    )
    assert profile.ticks[1, 1] / profile.ticks[0, 1] == pytest.approx(98 / 48, rel=0.01)


def test_a_worker_streams_refuses_bad_input_and_ends(voice_pipeline, voices, hexagon):
    model = msense.convert(voice_pipeline).on(hexagon)
    with pytest.raises(ValueError, match="clip 1: row 300 has a NaN"):
        model.predict([np.ones(400), np.r_[np.ones(300), np.nan]])
    stream = model.stream()
    stream.push(voices.X[0])
    np.testing.assert_array_equal(stream.flush()[0].scores, model.run(voices.X[:1])[0])


def test_the_profile_gives_the_papers_energy_for_nine_seconds():
    hexagon = read_processor("hexagon")
    assert hexagon.cost(9 * hexagon.ticks_per_second) == pytest.approx((9000, 350), rel=0.01)
