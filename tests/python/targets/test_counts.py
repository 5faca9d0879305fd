"""The counted costs that must hold, and what a model takes on a target."""

import pytest
from benchmarks import counts

import msense
from msense.targets import TARGETS, TooBigError, find


@pytest.mark.parametrize(("work", "target"), counts.LIMITS)
def test_a_count_stays_within_its_limit(work, target, emulators):
    assert counts.count(work, target) <= counts.LIMITS[work, target]


@pytest.mark.parametrize("target", ["aarch64", "cortex-m4"])
def test_instructions_repeat_exactly(voice_model, voices, target, emulators):
    with voice_model.on(target) as model:
        first, second = (model.profile(voices.X[:1]) for _ in range(2))
    assert (first.unit, first.kind) == ("instructions", "counted")
    assert first.ticks.tolist() == second.ticks.tolist()


def test_a_footprint_says_exactly_what_a_target_refuses(voice_model, voices, emulators):
    clips = [voices.X[0][:4000]]
    taken = voice_model.footprint(clips, "cortex-m3:ram=1K")
    ram = taken.refusal.needed
    assert taken.ram <= ram < taken.ram + TARGETS["cortex-m3"].board.stack
    assert 10_000 < taken.flash - voice_model.nbytes < 40_000

    with voice_model.on(f"cortex-m3:ram={ram}:flash={taken.flash}") as model:
        assert model.profile(clips).ticks.sum() == taken.cost
        assert model.footprint(clips).refusal is None
        with pytest.raises(TooBigError, match=f"of RAM, and {ram:,} are available"):
            model.predict([voices.X[0][:4100]])
        with pytest.raises(TooBigError):
            model.stream()
        with pytest.raises(TooBigError, match=r"needs 4\d,\d+,\d+ bytes of RAM"):
            model.stream(longest_clip=3600)
    with pytest.raises(TooBigError, match=f"needs {taken.flash:,} bytes of flash, and 9 are"):
        voice_model.on("cortex-m3:flash=9")


def test_a_footprint_on_this_cpu_is_measured(voice_model, voices):
    taken = voice_model.footprint(voices.X[:2])
    assert (taken.unit, taken.kind, taken.flash) == ("ns", "measured", voice_model.nbytes)
    assert taken.cost > 0


def test_a_stream_on_a_microcontroller_fits_by_default(voice_model, voices, emulators):
    stream = voice_model.on("cortex-m4").stream()
    stream.push(voices.X[0])
    assert stream.flush()[0].label == voice_model.predict(voices.X[:1])[0]


def test_limits_are_read_from_a_targets_name():
    target = find("cortex-m4:RAM=32kB:flash=1M")
    assert (target.ram, target.flash, target.processor) == (32768, 2**20, "cortex-m4")
    for name in "cortex-m4:ram=", "cortex-m4:rom=1", "cpu:ram=1M":
        with pytest.raises(ValueError, match="take limits as in"):
            find(name)
    with pytest.raises(ValueError, match="must be one of cpu, "):
        msense.convert(msense.PLP(8000)).on("cortex-m9")


@pytest.mark.parametrize("structure", ["weights", "blocks"])
def test_a_layer_that_is_pruned_by_nine_tenths_counts_less_than_half(structure, rng, emulators):
    X = rng.normal(size=(256, 256))
    dense = msense.DNNClassifier((256,), epochs=1).fit(X, X[:, 0] > 0).model_
    pruned = msense.compress.prune(dense, sparsity=0.9, structure=structure)
    with dense.on("cortex-m4") as before, pruned.on(before.target) as after:
        assert after.profile(X[:1]).ticks.sum() < before.profile(X[:1]).ticks.sum() / 2
