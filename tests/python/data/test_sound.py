import struct
import warnings

import numpy as np
import pytest
import soundfile
from scipy.io import wavfile

import msense

MALFORMED = {
    "test-44100Hz-le-1ch-4bytes-early-eof-no-data.wav": "cannot read",
    "test-44100Hz-le-1ch-4bytes-early-eof.wav": "cut short",
    "test-44100Hz-le-1ch-4bytes-incomplete-chunk.wav": "cannot read",
    "test-8000Hz-le-3ch-5S-24bit-inconsistent.wav": "inconsistent",
}
ULAW = "test-8000Hz-le-1ch-1byte-ulaw.wav"


def test_valid_wav_files_match_scipy(data):
    files = [f for f in (data / "formats/wav").glob("*.wav") if f.name not in {*MALFORMED, ULAW}]
    assert len(files) == 17
    for file in files:
        with warnings.catch_warnings(action="ignore", category=wavfile.WavFileWarning):
            rate, expected = wavfile.read(file)
        if expected.dtype.kind == "u":
            expected = (expected - 128.0) / 128
        elif expected.dtype.kind == "i":
            expected = expected / 2.0 ** (8 * expected.itemsize - 1)
        signal = msense.read_signal(file)
        assert (signal.rate, signal.kind, signal.samples.dtype) == (rate, "audio", np.float32)
        np.testing.assert_allclose(signal.samples, expected, atol=1e-7, err_msg=file.name)


def test_mu_law_follows_g711(data):
    raw = (data / "formats/wav" / ULAW).read_bytes()
    codes = (~np.frombuffer(raw, np.uint8, 9, raw.index(b"data") + 8)).astype(int)
    sizes = ((((codes & 15) << 3) + 132) << ((codes >> 4) & 7)) - 132
    expected = np.where(codes & 128, -sizes, sizes) / 32768
    np.testing.assert_array_equal(msense.read_signal(data / "formats/wav" / ULAW).samples, expected)


@pytest.mark.parametrize(("name", "cause"), MALFORMED.items())
def test_malformed_wav_files_are_refused(data, name, cause):
    with pytest.raises(ValueError, match=f"{name}: .*{cause}"):
        msense.read_signal(data / "formats/wav" / name)


@pytest.mark.parametrize("container", ["WAV", "WAVEX", "RF64", "AIFF", "FLAC", "OGG"])
def test_half_a_file_is_refused(tmp_path, rng, container):
    path = tmp_path / "sound"
    soundfile.write(path, rng.uniform(-0.5, 0.5, 80000), 8000, format=container)
    assert len(msense.read_signal(path).samples) == 80000
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    with pytest.raises(ValueError, match=r"cut short|cannot read"):
        msense.read_signal(path)


@pytest.fixture
def wav(tmp_path):
    wavfile.write(tmp_path / "a.wav", 8000, np.arange(500, dtype=np.int16))
    return tmp_path / "a.wav"


@pytest.mark.parametrize("sizes", [(0xFFFFFFFF, 0xFFFFFFFF), (0x7FFFF024, 0x7FFFF000)])
def test_the_placeholder_sizes_of_a_pipe_are_not_damage(wav, sizes):
    raw = bytearray(wav.read_bytes())
    raw[4:8], raw[40:44] = (struct.pack("<I", size) for size in sizes)
    wav.write_bytes(raw)
    np.testing.assert_array_equal(msense.read_signal(wav).samples * 32768, np.arange(500))


@pytest.mark.parametrize("count", [1, 300])  # 300 overflow libsndfile's log
def test_extra_chunks_are_skipped_and_hide_no_damage(wav, count):
    raw, extra = wav.read_bytes(), (b"note" + struct.pack("<I", 4) + b"text") * count
    raw = b"RIFF" + struct.pack("<I", len(raw) + len(extra) - 8) + raw[8:36] + extra + raw[36:]
    wav.write_bytes(raw)
    np.testing.assert_array_equal(msense.read_signal(wav).samples * 32768, np.arange(500))
    wav.write_bytes(raw[:-100])
    with pytest.raises(ValueError, match="cut short"):
        msense.read_signal(wav)


def test_a_stated_rate_cannot_be_contradicted(wav):
    with pytest.raises(ValueError, match="its rate is 8000 Hz, and source_rate says 4000"):
        msense.read_signal(wav, source_rate=4000)
