"""Labels and file names stay text. Pages, exports and ssh have such tests beside their others."""

import csv
import json
import os

import numpy as np
import pytest
import soundfile

import msense
from msense.cli import main
from msense.display.text import tab_separated

LABELS = ["=HYPERLINK(1)", 'a\t"b"\nc', "\x1b[2J", "-naïve"]


@pytest.mark.parametrize(
    ("value", "cell"),
    [
        *[(f"{sign}cmd", f"'{sign}cmd") for sign in ("=", "+", "-", "@", " =", "-1+")],
        *[(same, str(same)) for same in ("-", "-1.5", -1e-9, "a=b", "été", '"=1"', "C:\\a")],
        ("\t=1\r\n\u2028", r"\t=1\r\n\u2028"),
        (os.fsdecode(b"\xff.wav"), r"\udcff.wav"),
    ],
)
def test_a_cell_is_one_cell_and_no_formula(value, cell):
    line = tab_separated([value, "end"])
    assert list(csv.reader(line.splitlines(), "excel-tab")) == [[cell, "end"]]


def test_the_commands_print_labels_and_names_as_text(
    voice_pipeline, voices, tmp_path, capsys, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    model = msense.convert(voice_pipeline, labels=LABELS)
    model.save("a.msense")
    labels, firsts = np.unique(model.predict(voices.X), return_index=True)
    names = [f"@{index}\t$(x)\n.wav" for index in firsts]
    for name, index in zip(names, firsts, strict=True):
        soundfile.write(name, voices.X[index], voices.rate, "FLOAT")

    assert main(["predict", "a.msense", *names]) == 0
    rows = list(csv.reader(capsys.readouterr().out.splitlines(), "excel-tab"))
    assert [row[0] for row in rows] == [rf"'@{index}\t$(x)\n.wav" for index in firsts]
    assert [row[1] for row in rows] == [r"\x1b[2J", "'-naïve", "'=HYPERLINK(1)", r'a\t"b"\nc']

    assert main(["predict", "--json", "a.msense", *names]) == 0
    exact = map(json.loads, capsys.readouterr().out.splitlines())
    assert [(row["file"], row["label"]) for row in exact] == list(zip(names, labels, strict=True))

    assert main(["inspect", "a.msense"]) == 0
    assert "\x1b" not in capsys.readouterr().out


def test_a_workers_command_meets_no_shell(voice_pipeline, voices, native_worker, tmp_path):
    awkward = tmp_path / "it's $(touch x); a worker"
    awkward.symlink_to(native_worker)
    model = msense.convert(voice_pipeline)
    with model.on([awkward]) as by_words, model.on(by_words.target) as by_name:
        assert by_words.predict(voices.X[:1]) == by_name.predict(voices.X[:1]) == voices.y[0]
