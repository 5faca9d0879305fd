import sys

import edfio
import mne
import numpy as np
import pytest
from scipy.io import loadmat

import msense
from msense.data import read_pieces


@pytest.mark.parametrize("name", ["S001R01.edf", "duplicate_channel_labels.edf", "test.bdf"])
def test_values_match_mne(data, name):
    path = data / "formats/edf" / name
    raw = mne.io.read_raw(path, verbose="error").pick("eeg")
    signal = msense.read_signal(path)
    assert (signal.rate, signal.kind) == (raw.info["sfreq"], "eeg")
    assert len(set(signal.names)) == len(raw.ch_names)
    np.testing.assert_allclose(signal.samples, raw.get_data().T * 1e6, rtol=1e-6, atol=1e-6)


def test_bdf_matches_eeglab(data):
    expected = loadmat(data / "formats/edf/test_bdf_eeglab.mat")["data"].T
    signal = msense.read_signal(data / "formats/edf/test.bdf")
    assert "Status" not in signal.names
    np.testing.assert_allclose(signal.samples, expected, rtol=1e-6, atol=1e-3)


def test_mixed_rates_in_records_of_ten_seconds(data):
    path = data / "formats/edf/test_uneven_samp.edf"
    signal = msense.read_signal(path)
    assert (signal.rate, signal.samples.shape) == (100, (11000, 2))
    fast = mne.io.read_raw(path, include=[signal.names[0]], verbose="error").get_data()[0]
    slow = mne.io.read_raw(path, include=[signal.names[1]], verbose="error").get_data()[0] * 1e6
    np.testing.assert_allclose(signal.samples[:, 0], fast, atol=1e-6)
    alone = msense.read_signal(path, columns=[1])
    assert alone.rate == 12.8
    np.testing.assert_allclose(alone.samples, slow, atol=1e-6)
    # The reference is at 1600 Hz. The second channel is a square wave, whose edges ring.
    errors = np.abs(signal.samples - loadmat(path.with_suffix(".mat"))["data"].T[::16])
    assert errors[:, 0].max() < 1e-5
    assert np.median(errors[:, 1]) < 0.02


def write(path, unit="uV"):
    """Four records of 0.5 s, with a ramp at 100 Hz."""
    ramp = edfio.EdfSignal(np.arange(200.0), 100, label="Cz", physical_dimension=unit)
    path.parent.mkdir(exist_ok=True)
    edfio.Edf([ramp], data_record_duration=0.5, annotations=[]).write(path)
    return path


def test_a_discontinuous_file_has_gaps(tmp_path):
    path = write(tmp_path / "a.edf")
    raw = path.read_bytes().replace(b"EDF+C", b"EDF+D").replace(b"+1.5\x14", b"+7.5\x14")
    path.write_bytes(raw)
    with pytest.raises(ValueError, match=r"jumps by 6 s at record 4.*read_pieces"):
        msense.read_signal(path)
    first, second = read_pieces(path)
    np.testing.assert_allclose(first.samples, np.arange(150), atol=0.01)
    np.testing.assert_allclose(second.samples, np.arange(150, 200), atol=0.01)


def test_an_unknown_number_of_records_is_valid(tmp_path):
    raw = write(path := tmp_path / "a.edf").read_bytes()
    path.write_bytes(raw[:236] + b"-1      " + raw[244:])
    assert len(msense.read_signal(path).samples) == 200


def test_a_file_cut_anywhere_is_refused(tmp_path):
    raw = write(path := tmp_path / "a.edf").read_bytes()
    for length in range(1, len(raw), 7):
        path.write_bytes(raw[:length])
        with pytest.raises(ValueError, match=r"a\.edf: (cannot read|it is cut short)"):
            msense.read_signal(path)


def test_a_set_has_one_unit_for_each_channel(tmp_path):
    write(tmp_path / "a/1.edf")
    write(tmp_path / "b/1.edf", "mV")
    with pytest.raises(ValueError, match="'Cz' is in mV, and in uV in other files"):
        msense.load_dataset(tmp_path)


def test_without_edfio_it_says_what_to_install(tmp_path, monkeypatch):
    path = write(tmp_path / "a.edf")
    monkeypatch.setitem(sys.modules, "edfio", None)
    with pytest.raises(ValueError, match=r"pip install 'msense\[edf\]'"):
        msense.read_signal(path)
