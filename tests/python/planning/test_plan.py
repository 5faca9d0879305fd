import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import soundfile
from benchmarks.planning import untrained
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.pipeline import make_pipeline

import msense
from msense import App
from msense.cli import main
from msense.layers import Dense
from msense.planning import read_device, read_link
from msense.targets.figures import built_in

# Each site takes a fixed time for each row, and both draw 1 W.
TWO_SITES = """
name = "toy"
battery_mwh = 1000
[sites.cpu]
processor = "any"
rates.any = [0, 0, 0, 0, 0, 0, 0, 0, 0]
rates.dense = [0, 0, 0, 0, 1, 0, 0, 0, 0]
[sites.dsp]
processor = "any"
call_ms = 2
call_mj = 2
rates.any = [0, 0, 0, 0, 0, 0, 0, 0, 0]
rates.dense = [0, 0, 0, 0, 0.2, 0, 0, 0, 0]
[processors.any]
ticks_per_second = 1
active_mw = 1000
"""


@pytest.fixture(scope="module")
def dnn(voice_pipeline):
    return msense.convert(voice_pipeline)


@pytest.fixture
def toy(tmp_path):
    (tmp_path / "toy.toml").write_text(TWO_SITES)
    return tmp_path / "toy.toml"


@pytest.fixture(scope="module")
def one_layer():
    return untrained((4,), [])


def phone_with_dsp_at(operations_per_second):
    slowed = replace(
        read_device().sites["dsp"].processor,
        ticks_per_second=operations_per_second,
        ticks_per_operation=1,
    )
    return read_device().with_site("dsp", processor=slowed)


@pytest.mark.parametrize(("rows", "site", "ms"), [(1, "cpu", 1), (2, "cpu", 2), (3, "dsp", 2.6)])
def test_an_offload_that_loses_is_not_made(toy, one_layer, rows, site, ms):
    plan = msense.plan(App(one_layer, batch=rows), toy, None)
    assert plan.routes["model"][0].sites[0] == site
    assert_allclose(plan.table["latency_ms"], [ms, rows, 0.2 * rows + 2])
    assert plan.table.loc["plan", "battery_hours"] == pytest.approx(1000 / ms)


def test_the_cloud_costs_what_its_radio_does(dnn):
    """5 s of float32 samples over WiFi, by hand. The phone's CPU has to wake for it."""
    row = msense.plan(dnn, count=False).table.loc["all-cloud"]
    seconds = 160_000 * 8 / 5e6
    assert row.latency_ms == pytest.approx(20 + 80 + 50 + 1000 * seconds, abs=1)
    sending, waiting = seconds * (132.86 + 5 * 283.17), 0.05 * 132.86
    assert row.energy_mj == pytest.approx(26 + 10 + sending + waiting + 0.24 * 119, abs=0.2)
    assert row.battery_hours == pytest.approx(8740 / (12 + row.energy_mj / 5))


def test_counts_are_those_of_the_targets(dnn, voices, emulators):
    plan = msense.plan(App(dnn, voices.X[:1]), link=None)
    with dnn.on("hexagon-scalar") as dsp:
        packets = dsp.profile(voices.X[:1]).ticks.sum()
    assert plan.table.loc["all-dsp", "latency_ms"] == pytest.approx(packets / 600e3)
    assert "Times on dsp, cpu: counted under emulation" in str(plan)
    assert plan.table.loc["all-gpu", "obstacle"] == "cannot run frames"


def test_a_tighter_limit_costs_energy_until_nothing_meets_it(dnn):
    slow_phone = phone_with_dsp_at(5e7)
    free, tight = (msense.plan(App(dnn, limit_ms=ms), slow_phone, count=False) for ms in (1e4, 30))
    assert free.table.latency_ms["plan"] <= 5000
    assert tight.table.latency_ms["plan"] <= 30
    assert tight.table.energy_mj["plan"] > free.table.energy_mj["plan"]
    assert tight.table.obstacle["all-dsp"].startswith("too slow")
    with pytest.raises(ValueError, match=r"no placement exists .*all-cpu: 2\d\.\d ms, too slow"):
        msense.plan(App(dnn, limit_ms=1), slow_phone, count=False)


def test_silence_makes_a_gated_model_cheap(voices):
    steps = msense.SilenceGate(8000), msense.PLP(8000), msense.Summary(), msense.TreeClassifier()
    model = msense.convert(make_pipeline(*steps).fit(voices.X, voices.y))
    mostly_silent = [voices.X[0], *np.zeros((9, len(voices.X[0])))]
    loud, quiet = (msense.plan(App(model, X), count=False) for X in (voices.X[:1], mostly_silent))
    assert 0.1 < quiet.table.energy_mj["plan"] / loud.table.energy_mj["plan"] < 0.2


def test_a_window_costs_the_same_however_long_the_example(dnn, rng):
    model = dnn.windowed(1, 0.25)
    short, long = (
        msense.plan(App(model, [rng.normal(size=n)]), count=False) for n in (8000, 99000)
    )
    assert short.period == 0.25
    assert_allclose(short.table.energy_mj, long.table.energy_mj, rtol=1e-6)


def test_weights_that_do_not_fit_go_elsewhere():
    plan = msense.plan(untrained((8,), [Dense(16), Dense(2048)]), "cortex-m3", count=False)
    assert plan.table.obstacle["all-mcu"] == "too big"
    assert plan.routes["model"][0].sites[1:3] == ("cloud", "cloud")
    with pytest.raises(ValueError, match=r"all-mcu.*too big"):
        plan.replan(link=None)


def test_stages_that_do_not_fit_in_ram_go_elsewhere(dnn, voices, emulators):
    small = read_device().with_site("dsp", target="hexagon-scalar:ram=40K")
    plan = msense.plan(dnn, small)
    assert plan.table.obstacle["all-dsp"] == "no room for summary"
    with plan.deploy(targets={"cpu": "cpu"}) as deployed:
        assert deployed.target == "hexagon-scalar:ram=40K > cpu"
        assert_array_equal(deployed.run(voices.X[:1]), dnn.run(voices.X[:1]))


def test_apps_overflow_to_other_sites_as_the_load_and_the_link_change(toy, one_layer):
    apps = {
        name: App(one_layer, interval=1, batch=rows) for name, rows in [("a", 3000), ("b", 900)]
    }
    plan = msense.plan(apps, toy, None)
    assert (plan.method, [plan.routes[app][0].sites[0] for app in "ab"]) == ("LEO", ["dsp", "dsp"])

    busy = plan.replan(busy={"dsp": 0.3})
    assert [busy.routes[app][0].sites[0] for app in "ab"] == ["dsp", "cpu"]
    assert busy.table.obstacle.to_dict() == {
        "plan": "",
        "all-cpu": "too slow, overloaded",
        "all-dsp": "overloaded",
    }
    with pytest.raises(ValueError, match="no schedule"):
        busy.replan(intervals={"b": 0.5})
    online = busy.replan(intervals={"b": 0.5}, link="wifi")
    assert online.routes["b"][0].sites[0] == "cloud"
    assert list(online.replan(intervals={"a": None}).routes) == ["b"]


def test_a_plan_runs_on_real_workers_with_the_same_answers(dnn, voices, worker):
    slow_phone = phone_with_dsp_at(5e6)
    apps = {"live": dnn.windowed(1, 0.25), "clips": dnn}
    free = replace(read_link("wifi"), base_mw=0, up_mw_per_mbps=0, up_mbps=100, round_trip_ms=1)
    plan = msense.plan(
        apps, slow_phone, free, busy={"cpu": 1, "gpu": 1, "cloud": 0.99}, count=False
    )
    assert len(plan.routes["live"]) > 1
    with pytest.raises(ValueError, match="the plan uses the cloud"):
        plan.deploy("live", {"dsp": "cpu"})
    speech = np.concatenate(list(voices.X[:6]))
    for name, model in apps.items():
        with plan.deploy(name, {"dsp": "cpu", "cloud": worker}) as deployed:
            assert_array_equal(deployed.run([speech]), model.run([speech]))


def test_a_longer_period_wakes_a_site_once_for_more_inferences(dnn):
    each = msense.plan(dnn, count=False)
    buffered = each.replan(period=20)
    assert (buffered.period, buffered.method) == (20, "LEO")
    waking = 26 + 10 + 0.24 * 119  # the CPU, the radio, and its tail
    assert buffered.table.energy_mj["all-cloud"] == pytest.approx(
        4 * each.table.energy_mj["all-cloud"] - 3 * waking
    )
    assert buffered.replan(link="3g").period == 20
    assert buffered.replan(period=None).period == each.replan(period=2).period == 5
    with pytest.raises(ValueError, match="period must be a positive number"):
        msense.plan(dnn, period=0)


def test_placements_by_hand_are_costed_and_deployed(dnn, voices, worker):
    plan = msense.plan(dnn, count=False)
    energy = plan.table.energy_mj
    mixed = plan.reroute([{}, {0: "cloud"}, {0: "gpu"}], [3, 1, 0])
    assert [route.share for route in mixed.routes["model"]] == [0.75, 0.25]
    assert mixed.table.energy_mj["plan"] == pytest.approx(
        0.75 * energy["all-dsp"] + 0.25 * energy["all-cloud"]
    )
    assert str(mixed).startswith("Snapdragon 800, with WiFi, by hand")
    assert plan.reroute({0: "gpu"}).table.obstacle["plan"] == "cannot run frames"

    with plan.reroute({"scale": "cloud"}).deploy(targets={"dsp": "cpu", "cloud": worker}) as placed:
        assert placed.target == f"cpu > {worker}"
        assert_array_equal(placed.run(voices.X[:2]), dnn.run(voices.X[:2]))


def test_a_radio_stays_awake_for_a_small_share_that_comes_within_its_tail(dnn):
    """Every other clip of 5 s goes over LTE, whose tail is 11.6 s at 1,060 mW."""
    plan = msense.plan(dnn, link="lte", count=False).reroute([{}, {"scale": "cloud"}])
    assert plan.outcomes["plan"].site_mj["cloud"] == pytest.approx(5 * 1060, rel=0.01)


@pytest.mark.parametrize(
    ("placements", "weights", "cause"),
    [
        ({"dense": "moon"}, None, "a site in placements must be one of dsp, cpu, gpu, cloud"),
        ({"gmm": "cpu"}, None, "no stage 'gmm'"),
        ({0: "cpu", "windows": "dsp"}, None, "names one stage twice"),
        ([{}, {}], [1], "1 weights for 2"),
        ([{}, {}], [2, -1], "weights must be a positive number"),
        ([], None, "some placement a share"),
        ([{}, {0: "cpu"}], None, "must agree up to the stage that cuts"),
    ],
)
def test_bad_placements_are_named(dnn, placements, weights, cause):
    with pytest.raises(ValueError, match=cause):
        msense.plan(dnn.windowed(1), count=False).reroute(placements, weights)


def test_rates_are_recovered_from_measurements_and_can_be_stored(tmp_path, rng):
    shapes = rng.integers(8, 90, (25, 2))
    models = [untrained((int(inputs),), [Dense(int(units))]) for inputs, units in shapes]
    ms = [0.3 + 1e-4 * 2 * units * (inputs + 10) for inputs, units in shapes]
    fitted = msense.fit_rates(models[:20], ms[:20])
    assert_allclose([fitted.predict(model) for model in models[20:]], ms[20:], rtol=1e-3)

    profile = built_in("devices")["snapdragon-800"].read_text() + fitted.to_toml("dsp")
    (tmp_path / "mine.toml").write_text(profile)
    plan = msense.plan(models[-1], tmp_path / "mine.toml", count=False)
    assert plan.table.latency_ms["all-dsp"] == pytest.approx(ms[-1], rel=1e-3)
    assert "Times on dsp: from fitted rates" in str(plan)


def test_rates_fitted_on_a_target_predict_its_counts(hexagon, rng):
    def network():
        return untrained(
            (int(rng.integers(20, 200)),), [Dense(int(n)) for n in rng.integers(16, 99, 2)]
        )

    fitted = msense.fit_rates([network() for _ in range(10)], target=hexagon)
    for model in (network() for _ in range(5)):
        with model.on(hexagon) as dsp:
            ms = dsp.profile(np.ones((1, model.width))).ticks.sum() / 600e3
        assert fitted.predict(model) == pytest.approx(ms, rel=0.2)


def test_the_command(dnn, voices, tmp_path, capsys):
    paths = [str(tmp_path / name) for name in ("$\\x$.msense", "live.msense", "a.wav", "plan.svg")]
    dnn.save(paths[0])
    dnn.windowed(1).save(paths[1])
    soundfile.write(paths[2], np.concatenate(list(voices.X[:3])), 8000)
    options = ["--estimate", "--link", "lte", "--example", paths[2], "--interval", "10,2"]

    assert main(["plan", *paths[:2], *options, "--json", "--plot", paths[3]]) == 0
    plan = json.loads(capsys.readouterr().out)
    assert (plan["method"], plan["period_s"], list(plan["routes"])) == (
        "LEO",
        10,
        ["$\\x$", "live"],
    )
    rows = {row["placement"]: row for row in plan["table"]}
    assert rows["all-cloud"]["energy_mj"] > 10 * 1060  # LTE's tail is longer than the period
    assert rows["plan"]["energy_mj"] <= rows["all-dsp"]["energy_mj"] < rows["all-cpu"]["energy_mj"]
    assert "all-cloud" in Path(paths[3]).read_text()

    assert main(["plan", paths[0], "--estimate", "--period", "60", "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["period_s"] == 60
    assert main(["plan", paths[0], *options]) == 1
    assert "--interval has 2 values for 1 model" in capsys.readouterr().err
    assert main(["plan", "--show-profile", "ble"]) == 0
    assert 'name = "BLE"' in capsys.readouterr().out
