import sys
from pathlib import Path

import numpy as np
import pytest
from sklearn.pipeline import make_pipeline

import msense
from msense import _native as native
from msense.targets import boards, run_program
from msense.targets.device import read_processor
from msense.targets.link import ProcessLink
from msense.targets.worker import WorkerChannel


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


@pytest.mark.parametrize(
    ("part", "memory"), [("cortex-m4:ram=16K", "RAM"), ("cortex-m4:flash=20K", "flash")]
)
def test_the_worker_command_holds_a_parts_limits(part, memory, voice_model, voices, emulators):
    link = ProcessLink([sys.executable, "-m", "msense", "worker", part], 300)
    config = native.stream_defaults(voices.rate)
    small = msense.convert(msense.Butterworth(voices.rate, 100))
    try:
        channel = WorkerChannel(link, small.handle, config, 0)
        rows, _ = channel.push(voices.X[0][:500, None])
        assert rows.tobytes() == small.run([voices.X[0][:500]]).tobytes()
        with pytest.raises(MemoryError, match=f"bytes of {memory}"):
            WorkerChannel(link, voice_model.handle, config, 0)
        with pytest.raises(ValueError, match="has no model"):
            channel.flush()
    finally:
        link.close()


def test_model_bytes_at_any_offset_on_hexagon_give_the_result_or_an_error(hexagon, rng):
    X = rng.normal(size=(40, 64)).astype(np.float32)
    fitted = msense.DNNClassifier((64,), epochs=1).fit(X, X[:, :3].argmax(axis=1)).model_
    model = msense.compress.quantize(fitted, X)  # which runs on HVX
    program = Path(__file__).with_name("any_offset.c")
    output = run_program(hexagon, [program], X[0].tobytes() + model.to_bytes()).output
    statuses, scores = np.frombuffer(output, np.float32).reshape(128, 2).T
    assert statuses.tolist() == [native.OK] + [native.BAD_ARGUMENT] * 127
    assert scores[0] == pytest.approx(model.run(X[:1]).max(), abs=1e-6)


def test_a_long_model_fits_a_microcontrollers_stack(emulators):
    model = msense.convert([msense.Butterworth(100, 1, order=1)] * 200)
    with model.on("cortex-m4") as moved:
        assert moved.profile([np.ones(5)]).stack_bytes < boards.CORTEX_M4.stack
