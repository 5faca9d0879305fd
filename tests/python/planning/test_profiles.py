import re
from dataclasses import replace

import pytest

from msense.planning import read_device, read_link
from msense.targets import TARGETS
from msense.targets.device import read_processor
from msense.targets.figures import built_in

SNAPDRAGON = built_in("devices")["snapdragon-800"].read_text()
SOURCES = "assumption|counted|measured|LineageOS|Lane and Georgiev|Huang|TI's|Nordic's"


def test_each_figure_has_a_source_or_is_called_an_assumption():
    files = [*built_in("devices").values(), *built_in("links").values()]
    lines = [line for path in files for line in path.read_text().splitlines()]
    figures = [line for line in lines if re.match(r"\w+ = \d", line)]
    assert len(figures) > 100
    assert [line for line in figures if not re.search(f"# .*({SOURCES})", line)] == []


def test_each_target_has_a_processor_and_each_site_a_target():
    for target in TARGETS.values():
        assert read_processor(target.processor).active_mw > 0
    for device in map(read_device, built_in("devices")):
        assert {site.target for site in device.sites.values()} <= TARGETS.keys()
    assert [read_link(name).name for name in built_in("links")] == ["3G", "BLE", "LTE", "WiFi"]


def test_a_file_as_windows_saves_it_reads_the_same(tmp_path):
    (tmp_path / "a.toml").write_text(SNAPDRAGON, encoding="utf-8-sig", newline="\r\n")
    assert read_device(tmp_path / "a.toml") == read_device()


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("wake_mj = 26", "wake_mJ = 26", r"\[sites.cpu\]: 'wake_mJ' .* did you mean wake_mj"),
        ("wake_mj = 26", "wake_mj = 2,6", r"line \d+"),
        ("wake_mj = 26", 'wake_mj = "26 mJ"', "wake_mj must be a number"),
        ("wake_mj = 26", "wake_mj = -26", "wake_mj must be a number, 0 or more"),
        ("wake_mj = 26", "wake_mj = nan", "wake_mj must be a number"),
        ("wake_mj = 26", "wake_mj = true", "wake_mj must be a number"),
        ("wake_mj = 26", "rates = {any = [1]}", "rates.any must be a list of 9"),
        ("= 600e6", "= 0", "ticks_per_second must be a number above 0"),
        ("battery_mwh = 8740", "", "lacks battery_mwh"),
        ('processor = "aarch64-neon"', 'processor = "krait"', "processor must be one of"),
        ('\nvia = "cpu"', '\nvia = "gpu"', "via must be an earlier site"),
        ("[sites.gpu]", "[sites.cloud]", "none named cloud"),
        ("[sites.gpu]", "[site.gpu]", "'site' is not a key"),
    ],
)
def test_a_mistake_is_named_with_its_file(tmp_path, old, new, message):
    assert old in SNAPDRAGON
    (tmp_path / "a.toml").write_text(SNAPDRAGON.replace(old, new))
    with pytest.raises(ValueError, match=rf"a\.toml: .*{message}"):
        read_device(tmp_path / "a.toml")


def test_changes_in_python_are_checked_too():
    with pytest.raises(ValueError, match="up_mbps must be a number above 0"):
        replace(read_link("wifi"), up_mbps=0)
    with pytest.raises(ValueError, match="a file or one of 3g, ble, lte, wifi, not '5g'"):
        read_link("5g")
