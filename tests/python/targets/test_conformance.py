"""Every kind of stage on every target, against this CPU."""

from dataclasses import replace

import numpy as np
import pytest

import msense
from msense import _native as native
from msense.engine import LocalEngine
from msense.settings import configure
from msense.targets import TARGETS, engine_for

BOARDS = [target for target in TARGETS.values() if target.board]


@pytest.fixture(params=BOARDS, ids=lambda target: target.name)
def target(request, emulators):
    """With all of the emulator's memory, so that even the smallest core runs every kind."""
    return replace(request.param, ram=None, flash=None)


def assert_agrees(target, model, clips, exact, name=""):
    """In every output, and in the stack that firmware sets aside."""
    engine = engine_for(target, model.handle)
    try:
        for output in range(len(model.outputs)):
            rows, ends = engine.run(clips, output)
            expected, expected_ends = LocalEngine(model.handle).run(clips, output)
            np.testing.assert_array_equal(ends, expected_ends, name)
            if exact:
                np.testing.assert_array_equal(rows.view(np.uint32), expected.view(np.uint32), name)
            else:
                np.testing.assert_allclose(rows, expected, 1e-5, 1e-5, err_msg=name)
        assert engine.profile(clips[:1]).stack_bytes <= target.board.stack, name
    finally:
        engine.close()
    return expected


def test_every_kind_agrees_with_the_cpu(target, specimens):
    for s in specimens:
        clips = [s.clip, s.clip[:1], s.clip[: len(s.clip) * 2 // 3]]
        assert assert_agrees(target, s.model, clips, s.exact, s.name).size > 0


def test_denormals_keep_their_bits(target, specimens):
    """Their squares are denormal at the first level, and they themselves at the second."""
    for s in specimens:
        if s.exact:
            clips = [s.clip * np.float32(level) for level in (1e-19, 1e-38)]
            assert_agrees(target, s.model, clips, True, s.name)


def int8_layer(rng, size, channels, kernel, filters, groups, bias=1.0, whole=False):
    """With `whole` steps, many sums lie exactly half-way between two outputs."""
    builder = native.builder_new(size * size * channels, 0)
    geometry = configure(native.geometry(), channels=channels)
    for axis in geometry.height, geometry.width:
        configure(axis, size=size, kernel=kernel, stride=1, dilation=1, before=kernel // 2)
    depth = kernel * kernel * channels // groups
    weights = rng.integers(-128, 128, (depth, filters)).astype(np.float32)
    steps = np.ones((1, filters), np.float32)
    if whole:
        weights = np.sign(weights) * (rng.random(weights.shape) < 2 / depth)
    else:
        steps = rng.uniform(0.5, 1, steps.shape).astype(np.float32)
    scales = (1, 2) if whole else (0.83, 97 * depth**0.5 + bias / 50)
    first, second = (configure(native.quantization(), scale=s, zero=-7) for s in scales)
    native.add_quantize(builder, first)
    biases = rng.normal(0, bias, steps.shape).astype(np.float32)
    native.add_conv_int8(
        builder,
        geometry,
        groups,
        np.float32(weights * steps),
        steps,
        biases,
        native.IDENTITY,
        second,
    )
    native.add_dequantize(builder)
    return msense.Model(native.builder_finish(builder))


@pytest.mark.parametrize("whole", [False, True])
def test_int8_layers_of_any_shape_keep_their_bits(target, rng, whole):
    shapes = [
        *((1, inputs, 1, units, 1) for inputs, units in [(1, 1), (67, 33), (21, 128), (9, 295)]),
        *((3, 8, 3, filters, 1) for filters in (7, 70, 161)),
        (3, 3, 2, 40, 1),
        (2, 8, 1, 144, 2),
        *((3, channels, 3, channels, channels) for channels in (3, 33, 64, 101)),
        (3, 5, 3, 5, 5, 3e7),  # sums that a float cannot hold exactly
        (1, 16, 1, 128, 1, 3e7),
    ]
    for shape in shapes:
        model = int8_layer(rng, *shape, whole=whole)
        rows = np.float32(rng.integers(-300, 300, (3, model.width)) / 2)
        expected = assert_agrees(target, model, [rows], True, str(shape))
        assert len(np.unique(expected)) > min(expected.size / 9, 4) or len(shape) > 5


def test_rounding_to_int8_keeps_its_bits_next_to_a_half(target, rng):
    for scale in np.float32([1e-35, 3e-9, 0.0123, 0.75, 1, 7e20]):
        builder = native.builder_new(1005, 0)
        native.add_quantize(builder, configure(native.quantization(), scale=scale, zero=3))
        native.add_dequantize(builder)
        halves = np.float32((rng.integers(-140, 140, (4, 1005)) + 0.5) * scale)
        rows = (halves.view(np.int32) + rng.integers(-2, 3, halves.shape, np.int32)).view("f")
        rows[0, :6] = 0, -0.0, 1e-44, -1e-39, 3e38, -3e38
        assert_agrees(
            target, msense.Model(native.builder_finish(builder)), [rows], True, str(scale)
        )


def test_sums_half_way_go_to_the_even_neighbour_at_every_length(target):
    dense = configure(native.geometry(), channels=1)
    for axis in dense.height, dense.width:
        configure(axis, size=1, kernel=1, stride=1, dilation=1)
    whole, even = (configure(native.quantization(), scale=s, zero=z) for s, z in [(1, 0), (2, 5)])
    odd = [np.arange(length)[None] * 2.0 - 65 for length in range(1, 68)]
    builder = native.builder_new(1, 0)
    native.add_quantize(builder, whole)
    for weights in odd:
        others = native.builder_value(builder)
        native.builder_select(builder, 1)
        ones = np.ones_like(weights)
        native.add_conv_int8(builder, dense, 1, weights, ones, 0 * ones, native.IDENTITY, even)
        native.add_dequantize(builder)
        if others > 1:
            native.add_join(builder, others)
    model = msense.Model(native.builder_finish(builder))
    sums = assert_agrees(target, model, [np.ones((1, 1), np.float32)], True)
    np.testing.assert_array_equal(sums, 2 * np.rint(np.hstack(odd[::-1]) / 2))
