"""A reader that knows only docs/format.md."""

import re
import struct
from pathlib import Path
from types import SimpleNamespace

import numpy as np
from scipy.special import logsumexp, softmax

import msense

ROOT = Path(__file__).parents[3]
KINDS = {
    int(number): SimpleNamespace(name=name, settings=settings, tables=tables)
    for number, name, settings, tables in re.findall(
        r"(?m)^\| (\d+) \| ([\w -]+) \| \w+ \|(.*?)\|(.*?)\|",
        (ROOT / "docs" / "format.md").read_text(),
    )
}


def stages_in(data):
    words = iter(struct.unpack_from(f"<{len(data) // 4 - 13}I", data, 52))
    for _ in range(struct.unpack_from("<I", data, 28)[0]):
        kind, inputs = KINDS[next(words)], (next(words), next(words))
        settings = [next(words) for _ in range(next(words))]
        tables = [data[next(words) :][: next(words)] for _ in range(next(words))]
        yield SimpleNamespace(kind=kind, inputs=inputs, settings=settings, tables=tables)


def unpacked(container):
    bits = iter(np.unpackbits(np.frombuffer(container, np.uint8, offset=12), bitorder="little"))

    def read(count):
        return sum(int(next(bits)) << place for place in range(count))

    def plane(count):
        lengths = [read(1) and read(4) for _ in range(256)] if read(1) else [8] * 256
        codes, code, before = {}, 0, 0
        for length, byte in sorted((n, byte) for byte, n in enumerate(lengths) if n):
            code <<= length - before
            codes[length, code], code, before = byte, code + 1, length
        for _ in range(count):
            found = 0, 0
            while found not in codes:
                found = found[0] + 1, 2 * found[1] + read(1)
            yield codes[found]

    model = bytearray()
    while len(model) < struct.unpack_from("<I", container, 8)[0]:
        piece, planes = bytearray(read(32)), 1 << read(2)
        for first in range(planes):
            piece[first::planes] = plane(len(piece[first::planes]))
        model += piece
    return model


def floats(table):
    return np.frombuffer(table, "<f4").astype(float)


def dense(x, settings, tables):
    panels = np.split(
        floats(tables[0])[:-16], range(16 * len(x), settings[1] * len(x), 16 * len(x))
    )
    y = x @ np.hstack([panel.reshape(len(x), -1) for panel in panels]) + floats(tables[1])
    return [y, np.maximum(y, 0)][settings[0]]


def gmm(x, settings, tables):
    terms = floats(tables[1]).reshape(*settings, len(x), 2)
    squares = ((x * terms[..., 0] + terms[..., 1]) ** 2).sum(axis=2)
    return logsumexp(floats(tables[0]).reshape(settings) - squares, axis=1)


def forest(x, settings, tables):
    nodes, bits = np.frombuffer(tables[0], "<u4").reshape(-1, 2).tolist(), (len(x) - 1).bit_length()
    leaves = []
    for at in np.frombuffer(tables[1], "<u4").tolist():
        while link := nodes[at][1]:
            at += (link >> bits) + (x[link % (1 << bits)] > floats(tables[0][8 * at :][:4])[0])
        leaves.append(nodes[at][0] - 0x7FC00000)
    return floats(tables[2]).reshape(-1, settings[0])[leaves].mean(axis=0)


RUN = {
    "scale": lambda x, _, tables: (x - floats(tables[0])) * floats(tables[1]),
    "softmax": lambda x, *_: softmax(x),
    **{run.__name__: run for run in (dense, gmm, forest)},
}


def test_each_kind_is_listed_with_all_of_its_settings_and_tables(specimens):
    seen = set()
    for model in (specimen.model for specimen in specimens):
        for stage, own in zip(stages_in(model.to_bytes()), model.stages, strict=True):
            assert stage.kind.name == own.kind
            assert not any(stage.settings[len(stage.kind.settings.split(";")) : 7]), own.kind
            assert len(stage.tables) <= len(re.findall(r"\S[^;]*", stage.kind.tables)), own.kind
            seen.add(own.kind)
    assert seen == {kind.name for kind in KINDS.values()}


def test_the_container_can_be_read(voice_pipeline):
    model = msense.convert(voice_pipeline)
    assert unpacked(model.to_bytes(huffman=True)) == model.to_bytes()


def test_classifiers_can_be_run(rng):
    X = rng.normal(size=(60, 5)).astype(np.float32)
    for kind in msense.DNNClassifier((20,)), msense.GMMClassifier(2), msense.ForestClassifier(3):
        model = kind.fit(X, X[:, :3].argmax(axis=1)).model_
        for x, expected in zip(X[:5], model.run(X[:5]), strict=True):
            values = [x]
            for stage in stages_in(model.to_bytes()):
                run = RUN[stage.kind.name]
                values.append(run(values[stage.inputs[0]], stage.settings, stage.tables))
            np.testing.assert_allclose(values[-1], expected, atol=1e-5)
