import numpy as np
import pytest

import msense
from msense.data import read_pieces


def wave(seconds):
    return 9.81 + np.sin(2 * np.pi * seconds)


@pytest.fixture
def log(tmp_path):
    def write(stamps, values, header="time"):
        rows = (f"{stamp},{value}\n" for stamp, value in zip(stamps, values, strict=True))
        (tmp_path / "log.csv").write_text(f"{header},x\n" + "".join(rows))
        return tmp_path / "log.csv"

    return write


@pytest.mark.parametrize(
    ("header", "per_second", "start"),
    [
        ("time", 1, 0),
        ("timestamp", 1, 1_700_000_000),
        ("time", 10**3, 0),
        ("Timestamp", 10**3, 1_700_000_000_000),
        ("t", 10**6, 5000),
        ("timestamp", 10**9, 1_700_000_000_123_456_789),
        ("timestamp", 10**9, 1_500_000_000_000),  # since booting, but as large as epoch ms
        ("Time (ms)", 10**3, 0),
        ("time_us", 10**6, 0),
        ("seconds_elapsed", 1, 0),
        ("Zeit", 10**3, 0),
    ],
)
def test_jitter_is_put_on_an_even_grid(log, rng, header, per_second, start):
    seconds = np.append(0, np.cumsum(rng.uniform(0.012, 0.0284, 500)))
    ticks = seconds if per_second == 1 else np.round(seconds * per_second).astype(np.int64)
    signal = msense.read_signal(log(start + ticks, wave(ticks / per_second), header))
    assert signal.rate == 50
    assert len(signal.samples) == pytest.approx(seconds[-1] * 50 + 1, abs=0.6)
    expected = wave(np.arange(len(signal.samples)) / 50)
    np.testing.assert_allclose(signal.samples[:-1], expected[:-1], atol=0.005)


def test_epoch_nanoseconds_keep_every_digit(log):
    """As floats, these stamps would be rounded to 256 ns. A blank row must not make them so."""
    path = log(1_700_000_000_000_000_001 + 100 * np.arange(20), np.arange(20), "time (ns)")
    path.write_text(path.read_text().replace(",3\n", ",3\n\n"))
    signal = msense.read_signal(path)
    assert (signal.rate, signal.samples.tolist()) == (1e7, list(range(20)))


@pytest.mark.parametrize("rate", [1, 30, 49, 51.2, 128, 250, 256, 300, 512, 750, 1000])
def test_an_even_clock_rounded_to_milliseconds_leaves_the_samples_alone(log, rng, rate):
    values = rng.normal(size=3000).astype(np.float32)
    signal = msense.read_signal(log(np.round(np.arange(3000) / rate, 3), values, "time (s)"))
    assert signal.rate == rate
    np.testing.assert_array_equal(signal.samples, values)


def test_lost_samples_do_not_change_the_rate(log):
    seconds = np.delete(np.arange(500), np.s_[5::10]) / 50
    signal = msense.read_signal(log(seconds, wave(seconds)))
    assert signal.rate == 50
    np.testing.assert_allclose(signal.samples, wave(np.arange(500) / 50), atol=0.01)


@pytest.mark.parametrize(
    ("shift", "cause"), [(0.06, "jumps by 0.08 s"), (-1.02, "goes back by 1 s")]
)
def test_a_gap_is_never_bridged(log, shift, cause):
    path = log(np.arange(100) / 50 + shift * (np.arange(100) >= 60), np.arange(100))
    with pytest.raises(ValueError, match=rf"log\.csv: .*{cause} at line 62.*read_pieces"):
        msense.read_signal(path)
    pieces = [piece.samples.tolist() for piece in read_pieces(path)]
    assert pieces == [list(range(60)), list(range(60, 100))]
    assert [len(piece.samples) for piece in read_pieces(path, 25)] == [30, 20]


@pytest.mark.parametrize(
    ("stamps", "message", "source_rate"),
    [
        (np.arange(200), "unit of 'time'", 1000),
        (np.arange(200), "unit of 'time'", 50),
        (1_500_000_000 + 20 * np.arange(200), "unit of 'time'", 50),
        (1_700_000_000 + np.arange(30, 230) // 50, "share timestamps", 50),
    ],
)
def test_an_unclear_clock_needs_source_rate(log, stamps, message, source_rate):
    path = log(stamps, np.arange(200))
    with pytest.raises(ValueError, match=f"{message}.*source_rate"):
        msense.read_signal(path, rate=10)
    signal = msense.read_signal(path, source_rate=source_rate)
    assert (signal.rate, signal.samples.tolist()) == (source_rate, list(range(200)))


def test_a_clock_that_cannot_be_right_is_refused(log):
    with pytest.raises(ValueError, match="does not advance"):
        msense.read_signal(log(-np.arange(9) / 50, np.ones(9)))
    with pytest.raises(ValueError, match="give 50 Hz, and source_rate says 100"):
        msense.read_signal(log(np.arange(9) / 50, np.ones(9)), source_rate=100)


def test_a_log_without_time_needs_a_rate(log):
    path = log(np.ones(100), np.ones(100), "y")
    with pytest.raises(ValueError, match=r"log\.csv: .*give source_rate"):
        msense.read_signal(path)
    assert msense.read_signal(path, 25).samples.shape == (100, 2)
    assert msense.read_signal(path, 25, source_rate=50).samples.shape == (50, 2)


@pytest.mark.parametrize("seconds", [2, 10, 60, 900])
def test_a_slow_log_is_not_taken_for_a_fast_one(tmp_path, seconds):
    rows = "".join(f"{row * seconds},{20 + row % 3}\n" for row in range(60))
    (tmp_path / "a.csv").write_text(f"time,temperature\n{rows}")
    with pytest.raises(ValueError, match="unit of 'time'"):
        msense.read_signal(tmp_path / "a.csv")
    (tmp_path / "a.csv").write_text(f"time (s),temperature\n{rows}")
    assert msense.read_signal(tmp_path / "a.csv").rate == pytest.approx(1 / seconds, rel=0.02)
