"""What docs/limits.md states: each limit holds, and is refused within a cap on memory and time."""

import io
import os
import re
import resource
import struct
import zipfile
import zlib
from pathlib import Path

import numpy as np
import pytest

import msense
from conftest import ROOT
from msense import _native as native
from msense.settings import configure

SPARE_BYTES = 200 << 20
CPU_SECONDS = 20  # which only a hang reaches
SIGNAL = np.zeros(1000, np.float32)


@pytest.fixture
def capped(in_a_fork):
    def run(action):
        used = int(Path("/proc/self/statm").read_text().split()[0]) * resource.getpagesize()
        resource.setrlimit(resource.RLIMIT_AS, (used + SPARE_BYTES,) * 2)
        resource.setrlimit(resource.RLIMIT_CPU, (CPU_SECONDS,) * 2)
        action()

    return lambda action: in_a_fork(lambda: run(action))


def chain(stages=1, outputs=1, width=1, labels=()):
    builder = native.builder_new(width, 0)
    for _ in range(stages):
        native.add_activation(builder, native.RELU)
    for number in range(outputs):
        native.add_output(builder, str(number), list(labels), native.LABEL_TEXT)
    return msense.Model(native.builder_finish(builder))


def classes(count):
    return np.arange(2 * count, dtype=np.float32)[:, None], np.arange(2 * count) // 2


def learner(width=1, **settings):
    return native.learner_size(configure(native.learner_defaults(width), **settings))


def tree_with_leaf(number):
    nodes = np.array([[-1, 0, number - 1]], np.int32)  # feature, threshold, next
    leaves = np.ones((number, 1), np.float32)
    native.add_forest(native.builder_new(1, 0), nodes, np.zeros(1, np.int32), leaves, leaves[:0])


def reduce_mixture(components):
    builder, ones = native.builder_new(1, 0), np.ones((components, 1))
    native.add_gmm(builder, ones.T / components, ones.cumsum(axis=0), ones)
    msense.compress.prune(msense.Model(native.builder_finish(builder)), sparsity=0.01)


def factorize(units):
    builder = native.builder_new(units, 0)
    weights = np.zeros((units, units), np.float32)
    native.add_dense(builder, weights, weights[:1], native.RELU)
    layer = msense.Model(native.builder_finish(builder))
    del builder, weights
    msense.compress.factorize(layer, share=0.1)


def whiten(columns):
    msense.OpenWorldClassifier().fit(np.eye(4, columns), [0, 0, 1, 1])


STATED = {
    what: int(number.replace(",", ""))
    for what, number in re.findall(
        r"(?m)^\| (.+) \| ([\d,]+) \|$", (ROOT / "docs" / "limits.md").read_text()
    )
}

# By the page's own words: what makes something of a given size.
LIMITS = {
    "stages in a model": lambda n: chain(stages=n).run(np.ones((1, 1))),
    "outputs of a model": lambda n: chain(outputs=n),
    "numbers in a row; rows in a frame, an FFT, a window or a step": lambda n: chain(width=n),
    "labels of an output": lambda n: chain(width=n, labels=map(str, range(n))),
    "bytes of a label, or of an output's name": lambda n: chain(labels=["a" * n]),
    "classes to train": lambda n: msense.TreeClassifier(max_depth=1).fit(*classes(n)),
    "distinct leaves of a forest": tree_with_leaf,
    "components of a mixture to prune": reduce_mixture,
    "the shorter side of a layer to factorise": factorize,
    "columns to whiten": whiten,
    "rows in a learner's queue": lambda n: msense.OpenWorldClassifier(queue=n).fit(*classes(2)),
    "vectors of a learner": lambda n: learner(vectors=n),
}
SLOW_AT_THE_LIMIT = factorize, whiten


@pytest.mark.parametrize("what", STATED | LIMITS)
def test_a_limit_is_where_it_is_stated(what, capped):
    limit, make = STATED[what], LIMITS[what]
    if make not in SLOW_AT_THE_LIMIT:
        capped(lambda: make(limit))
    with pytest.raises(ValueError, match=str(limit)):
        capped(lambda: make(limit + 1))


HUGE = 10**9
EXCESSES = {
    "frame_ms must span": lambda: msense.PLP(8000, frame_ms=HUGE)(SIGNAL),
    "bands must be": lambda: msense.LogMel(8000, bands=HUGE)(SIGNAL),
    "order must be": lambda: msense.Butterworth(100, 1, order=HUGE)(SIGNAL),
    "taps must be": lambda: msense.FIR(100, 1, taps=HUGE + 1)(SIGNAL),
    "1e8 Hz": lambda: msense.Notch(HUGE)(SIGNAL),
    "less than 1 GiB": lambda: learner(width=1024, vectors=1 << 18),
    "too fine": lambda: msense.Resample(9_999_991, 9_999_973)(SIGNAL),
    "wider than": lambda: msense.Stack(HUGE)(SIGNAL),
    "length must be": lambda: msense.rfft(SIGNAL, HUGE),
    "must span from 1 to 2": lambda: msense.convert(msense.PLP(8000)).stream(window=HUGE),
    "65536 units": lambda: msense.DNNClassifier((HUGE,)).fit(*classes(2)),
    "GiB": lambda: msense.DNNClassifier((65536, 65536)).fit(*classes(2)),
    "1024 stages": lambda: msense.DNNClassifier((2,) * 2000).fit(*classes(2)),
    "components must be": lambda: msense.GMMClassifier(HUGE).fit(*classes(2)),
    "trees must be": lambda: msense.ForestClassifier(HUGE).fit(*classes(2)),
}


@pytest.mark.parametrize("message", EXCESSES)
def test_an_absurd_setting_is_refused_and_not_attempted(message, capped):
    with pytest.raises(ValueError, match=message):
        capped(EXCESSES[message])


@pytest.mark.parametrize(
    ("load", "start", "message"),
    [
        (msense.load, b"RIFF", "not an msense model"),
        (msense.load, b"msns", "smaller than 2 GiB"),
        (msense.convert, b"", "smaller than 2 GiB"),
        (msense.OpenWorldClassifier.load, b"PK", "smaller than 4 GiB"),
    ],
)
def test_a_huge_file_is_not_read(load, start, message, tmp_path, capped):
    (tmp_path / "a.onnx").write_bytes(start)
    os.truncate(tmp_path / "a.onnx", 5 << 30)  # a hole, which takes no room
    with pytest.raises(ValueError, match=message):
        capped(lambda: load(tmp_path / "a.onnx"))


def test_a_small_file_cannot_claim_a_large_content(tmp_path, capped):
    with pytest.raises(ValueError, match="damaged"):
        capped(lambda: msense.Model.from_bytes(struct.pack("<4sII99x", b"msnz", 1, 2**31 - 1)))
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("settings.json", bytes(1 << 20))
    (tmp_path / "a").write_bytes(buffer.getvalue())
    with pytest.raises(ValueError, match="compressed"):
        msense.OpenWorldClassifier.load(tmp_path / "a")


def test_a_model_that_needs_more_than_there_is_raises_memory_error(capped):
    data = bytearray(chain().to_bytes())
    struct.pack_into("<I", data, 16, 1 << 24)  # its width
    struct.pack_into("<I", data, 12, zlib.adler32(data[16:]))
    wide = msense.Model.from_bytes(data)
    with pytest.raises(MemoryError):
        capped(lambda: wide.run(np.zeros((1, 1 << 24), np.float32)))
