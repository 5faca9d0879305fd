import gzip
import re

import numpy as np
import pytest

import msense

NAMES = ["acc_x", "acc_y", "acc_z"]
VALUES = np.column_stack([np.sin(np.arange(12)), np.cos(np.arange(12)), np.full(12, -9.81)]).round(
    3
)
CLEAN = "time,acc_x,acc_y,acc_z\n" + "".join(
    f"{i / 50:.2f},{x},{y},{z}\n" for i, (x, y, z) in enumerate(VALUES)
)
EUROPEAN = CLEAN.replace(",", ";").replace(".", ",")
HEADLESS = CLEAN.partition("\n")[2]

SAVED = {
    "clean": CLEAN,
    "decimal commas": EUROPEAN,
    "tabs and decimal commas": EUROPEAN.replace(";", "\t"),
    "quoted decimal commas": re.sub(r"[^;\n]+", r'"\g<0>"', EUROPEAN).replace(";", ","),
    "spaces": CLEAN.replace(",", "   ").replace("\n", " \n  ").replace("time", "time (s)"),
    "spaces round cells": CLEAN.replace(",", " , "),
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "byte-order mark": "\ufeff" + CLEAN,
    "UTF-16": CLEAN.replace(",", "\t").encode("utf-16"),
    "preamble": 'Walk, "left wrist\nSubject,7\nRate,50,Hz,nominal\n\n' + CLEAN,
    "title with spaces": "The time of my walk\n" + CLEAN.replace(",", " "),
    "padded title": "sep=;\nWalk;;;\n;;;\n" + EUROPEAN,
    "comments": "# made by, a, phone, app\n" + CLEAN.replace("\n0.06", "\n# paused, briefly\n0.06"),
    "header as a comment": "# " + CLEAN,
    "blank rows": CLEAN.replace("\n0.04", "\n\n  \n,,,\n0.04") + "\n\n",
    "trailing separators": CLEAN.replace("\n", ",\n"),
    "one trailing separator": CLEAN.replace("\n0.04", ",\n0.04"),
    "row of units": CLEAN.replace("z\n", "z\ns,m/s²,-,-\n"),
    "minus signs": CLEAN.replace("-", "\u2212"),
    "capitals": CLEAN.upper(),
    "a column of remarks": CLEAN.replace("\n", ",fine\n").replace("z,fine", "z,remark"),
    "row numbers": "".join(f"{i or ''},{s}\n" for i, s in enumerate(CLEAN.splitlines())),
    "date and time": re.sub(r"\n0\.", "\n2024-03-05T10:00:00.", CLEAN),
    "day first": re.sub(r"\n0\.", "\n31.01.2024 10:00:00.", CLEAN),
    "time of day": re.sub(r"\n0\.", "\n10:00:00.", CLEAN),
}


def read(tmp_path, content, name="log.csv", **options):
    (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return msense.read_signal(tmp_path / name, **options)


@pytest.mark.parametrize("form", SAVED)
def test_a_log_as_people_save_it(tmp_path, form):
    signal = read(tmp_path, SAVED[form])
    assert (signal.rate, signal.kind) == (50, "motion")
    assert [name.lower() for name in signal.names] == NAMES
    np.testing.assert_array_equal(signal.samples, VALUES.astype(np.float32))


@pytest.mark.parametrize("above", ["", "My walk\n", "# on the left wrist\n"])
@pytest.mark.parametrize("separator", [",", " "])
def test_no_header(tmp_path, above, separator):
    signal = read(tmp_path, above + HEADLESS.replace(",", separator))
    assert (signal.rate, signal.names) == (50, None)
    np.testing.assert_array_equal(signal.samples, VALUES.astype(np.float32))


@pytest.mark.parametrize("text", ["1.5\n-2\n3\n", "Voltage (mV)\n1.5\n-2\n3"])
def test_one_column(tmp_path, text):
    assert read(tmp_path, text, source_rate=10).samples.tolist() == [1.5, -2, 3]


def test_gzip(tmp_path):
    packed = gzip.compress(CLEAN.encode())
    np.testing.assert_allclose(read(tmp_path, packed, "log.CSV.gz").samples, VALUES, rtol=1e-6)
    with pytest.raises(ValueError, match="cannot read"):
        read(tmp_path, packed[:-20], "log.csv.gz")


@pytest.mark.parametrize("line", [3, 4, 8, 14])
@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("0.1,1,2", "has 3 of 4 cells"),
        ("0.1,1,2,3,4", "has more than 4 cells"),
        ("0.1,1,2,3,4,5,6", "has more than 4 cells"),
        ("0.1,1,,3", "has no value for 'acc_y'"),
        ("0.1,1,oops,3", "'oops' in 'acc_y' is not a finite number"),
        ("0.1,NaN,NaN,NaN", "'NaN' in 'acc_x'"),
        ("0.1,1,inf,3", "'inf' in 'acc_y'"),
        ("0.1,1,1e39,3", "in 'acc_y' is not a finite number"),
        ("#N/A,1,2,3", "'#N/A' in 'time'"),
        ('0.1,"1,2,3', "unclosed quote"),
        ("0.1,1\x002,2,3", "NUL"),
    ],
)
def test_a_bad_row_is_reported_by_line(tmp_path, line, row, message):
    lines = ["A title", *CLEAN.splitlines()]
    lines[line - 1] = row
    with pytest.raises(ValueError, match=rf"log\.csv: line {line}\b.*{message}"):
        read(tmp_path, "\r\n".join(lines))


def test_lines_are_counted_far_down_a_file(tmp_path):
    rows = "x,y,note\n\n# comment\n" + '1,2,"two\nlines"\n' + "1,2,fine\n" * 1000
    for row, message in ("1,?,a", "'?' in 'y'"), ("1,2", "2 of 3"), ("1,2,a,b,c", "more than 3"):
        with pytest.raises(ValueError, match=rf"line 1006\b.*{re.escape(message)}"):
            read(tmp_path, rows + row, rate=10)


def test_a_log_of_many_chunks_reads_as_a_short_one(tmp_path):
    """pandas parses about a million cells at a time, and finds their types anew each time."""
    width, count = 500, 2100
    head = ";".join(["time", "person", *(f"c{i}" for i in range(width))]) + "\n"
    times = np.datetime64("2024-03-05T10:00:00") + np.arange(count) * np.timedelta64(20, "ms")
    rows = [f"{time};007;1,5{';2' * (width - 1)}\n" for time in times]
    rows[-1] = rows[-1].replace("1,5", "\u22121,5")
    signal = read(tmp_path, head + "".join(rows), columns="c0")
    assert (signal.rate, signal.samples.tolist()) == (50, [1.5] * (count - 1) + [-1.5])
    rows[-2] = rows[-2].replace("T10", "T25")
    with pytest.raises(ValueError, match=f"line {count}: '2024-03-05T25.* is not a time"):
        read(tmp_path, head + "".join(rows), columns="c0")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("NaN,1,2\n" + "1,2,3\n" * 5, "line 1: 'NaN'"),
        ("1,2\n" + "1,2,3\n" * 5, "line 1 has 2 of 3 cells"),
        ("a\tb\n1,234\t5\n2,345\t6\n", "line 2: '1,234' in 'a'"),
        ("a;b\n1.234,5;5,5\n2.345,5;6,5\n", "line 2: '1.234,5' in 'a'"),
        ("x\n1,5\n2,5\n", "line 2 has more than 1 cells"),
        ("x,y,z\n1,2\n3,4\n5,6\n", "line 2 has 2 of 3 cells"),
        ("value\n1,5\n2,5\n", "line 2: '1,5' could be one number or two"),
        ("x,y\n", "no rows below its header"),
        ("\n\n", "no rows"),
        ("x (m/s²),y\n1,2\n".encode("cp1252"), "line 1 is not UTF-8"),
    ],
)
def test_what_is_ambiguous_or_damaged_is_refused(tmp_path, content, message):
    with pytest.raises(ValueError, match=message):
        read(tmp_path, content, rate=10)


def test_columns_by_name_or_number(tmp_path):
    signal = read(tmp_path, CLEAN, columns=["Acc Z", 0])
    assert signal.names == ["acc_z", "acc_x"]
    np.testing.assert_allclose(signal.samples, VALUES[:, [2, 0]], rtol=1e-6)
    assert read(tmp_path, CLEAN, columns="acc_y").samples.shape == (12,)
    for columns, message in (["w"], "no column 'w'; it has time, acc_x"), ([3], "0 to 2"):
        with pytest.raises(ValueError, match=message):
            read(tmp_path, CLEAN, columns=columns)
