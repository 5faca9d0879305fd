"""Each part of the papers' studies runs, on inputs too small for its figures to mean much."""

import numpy as np
import pandas as pd
import pytest
from benchmarks.papers import lane_georgiev, lecture, opensense
from benchmarks.papers.study import Study, markdown


@pytest.fixture
def run(data, emulators, tmp_path):
    def tables_of(part):
        study = Study("test", data, tmp_path, quick=True)
        part(study)
        (table,) = study.tables.values()
        return table

    return tables_of


def test_tables_are_markdown():
    table = pd.DataFrame(
        {"a": [0.012345, 12345.6], "b": ["yes", np.nan]}, pd.Index(["x", "y"], name="k")
    )
    assert markdown(table).splitlines() == [
        "| k | a | b |",
        "|---|--:|---|",
        "| x | 0.0123 | yes |",
        "| y | 12,346 |  |",
    ]


def test_lane_and_georgiev(run):
    assert (run(lane_georgiev.accuracy).xs("speakers", level="task")["GMM"] > 30).all()

    packets = run(lane_georgiev.dsp).loc["speakers", "packets"]
    assert packets["tree"] < packets["DNN, 3 x 128"] < packets["GMM"]

    growth = (ms := run(lane_georgiev.classes)).loc[25] / ms.loc[2]
    assert growth["GMM"] == pytest.approx(25 / 2, rel=0.1)
    assert growth["DNN, 3 x 256"] < 1.1

    energy = run(lane_georgiev.cloud)
    assert (energy.loc["msense", 0] < energy.loc["msense", 100]).all()
    slow = energy.loc["the paper", "DNN, 3 x 128"]
    assert slow[0] > slow[100]


def test_opensense(run):
    sizes = run(opensense.networks).loc["people apart", 1]["bytes"]
    assert sizes["sDNN"] < sizes["DeepSense-style"]
    assert run(opensense.supervised).loc[("sDNN", "EVM"), 3] > 70
    assert run(opensense.unlabelled).loc[("sDNN", "EVM"), "discovered"] > 0

    on_time = run(opensense.sensor_scheduler).loc[10, "on time, %"]
    assert on_time["minimum interval"] < 90 < on_time["algorithm 1"]

    updates = run(opensense.update_scheduler)
    assert updates["periods"].max() > 1
    assert set(updates["as if unsliced"]) == {"yes"}


def test_the_lecture(run):
    boards = run(lecture.microcontrollers)
    assert (boards.loc["int8"] < boards.loc["original"])[["bytes", "M0, ms"]].all()
    assert run(lecture.retraining)["accuracy, %"].max() > 20
    assert run(lecture.separation)["bytes"].is_monotonic_decreasing

    busy = run(lecture.front_end)["DSP busy, %"]
    assert busy["ambient"] < busy["all, as one model"] < busy["all, apart"]

    power = run(lecture.scheduling).iloc[0]
    assert power["LEO, waiting 30 s"] < power["LEO"] <= power["all-cpu"]
