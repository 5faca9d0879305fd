"""What every front end must do."""

import pickle

import numpy as np
import pytest
from sklearn.base import clone
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline

import msense

# With their numbers of channels.
FRONT_ENDS = [
    (msense.PLP(8000), 1),
    (msense.SilenceGate(8000, threshold_db=-20, hold_ms=0), 2),
    (msense.Resample(8000, 3000), 3),
    (msense.Summary(), 5),
    (msense.PLP(8000, style="htk", deltas=2), 1),
    (msense.PLP(8000, style="bark", rasta=True), 1),
    (msense.LogMel(8000), 1),
    (msense.MFCC(11025, deltas=1), 1),
    (msense.Pitch(8000), 1),
    (msense.ZeroCrossings(8000), 1),
    (msense.Loudest(1), 3),
    (msense.Butterworth(256, 0.5, 45, 7), 19),
    (msense.Butterworth(256, 2, order=3, zero_phase=True), 3),
    (msense.Notch(256, 50, harmonics=3, steady=True), 1),
    (msense.FIR(100, 5, 20), 3),
    (msense.FIR(100, high=20, taps=31, zero_phase=True), 1),
    (msense.Reference([1, 4]), 6),
    (msense.STFT(8000, length=50, hop=70), 3),
    (msense.Spectrogram(8000, length=77), 1),
    (msense.SpectralShape(8000), 2),
    (msense.SliceSpectra(25), 6),
    (msense.Welch(100), 5),
    (msense.BandPower(128, relative=True, log=True), 18),
    (msense.Statistics(lags=[1, 9]), 3),
    (msense.Hjorth(), 1),
    (msense.Correlation(), 21),
    (msense.Motion(50), 6),
    (msense.Deltas(2, 3), 2),
    (msense.Context(3, 1), 2),
    (msense.Normalize(50), 17),
    (msense.Stack(40, channels_first=True), 3),
    (msense.Windows(100, 2.5, 1.1), 2),
    (msense.Join([msense.Hjorth(), [msense.Notch(256), msense.BandPower(256)]]), 2),
]

each = pytest.mark.parametrize(
    ("front_end", "channels"), FRONT_ENDS, ids=lambda value: " ".join(str(value).split())
)


def signal_for(channels, rows=4000):
    return np.random.default_rng(0).normal(0, 0.1, (rows, channels)).astype(np.float32)


def test_every_front_end_is_listed():
    public = {getattr(msense.frontends, name) for name in msense.frontends.__all__}
    assert {type(front_end) for front_end, _ in FRONT_ENDS} == public - {
        msense.frontends.FrontEnd,
        msense.window,
    }


@each
def test_clones_and_pickles(front_end, channels):
    x = signal_for(channels)
    for copy in clone(front_end), pickle.loads(pickle.dumps(clone(front_end).fit([x]))):
        np.testing.assert_array_equal(copy(x), front_end(x))


@each
@pytest.mark.parametrize("size", [1, 7, 160, 401])
def test_chunks_give_the_bits_of_one_call(front_end, channels, size):
    x = signal_for(channels)
    stream = front_end.stream()
    parts = [
        stream.push(chunk)
        for start in range(0, len(x), size)
        for chunk in (x[start : start + size], [])
    ]
    assert np.concatenate([*parts, stream.flush()]).tobytes() == front_end(x).tobytes()


@each
def test_many_clips_give_the_bits_of_each(front_end, channels):
    x = signal_for(channels)
    for clips in [x[:3000], x, x[:2500]], x.reshape(10, 400, -1):
        alone = [front_end.transform([clip]).ravel() for clip in clips]
        together = [np.ravel(result) for result in front_end.transform(clips)]
        assert np.concatenate(together).tobytes() == np.concatenate(alone).tobytes()


@each
def test_any_layout_gives_the_result_of_the_plain_copy(front_end, channels):
    x = signal_for(channels)
    unaligned = np.frombuffer(b"\0" + x.tobytes(), np.float32, offset=1).reshape(x.shape)
    for same in (
        x.astype(">f8"),
        np.asfortranarray(x),
        np.repeat(x, 2, 0)[::2],
        x.tolist(),
        unaligned,
    ):
        assert front_end(same).tobytes() == front_end(x).tobytes()
        np.testing.assert_array_equal(same, x)


@each
def test_every_target_gives_the_same_bits(front_end, channels, hexagon):
    x = signal_for(channels)
    expected = front_end.transform([x]).tobytes()
    for level in msense.simd_levels():
        with msense.use_simd(level):
            assert front_end.transform([x]).tobytes() == expected, level
    with msense.convert(clone(front_end).fit([x])).on(hexagon) as model:
        assert model.run(x if model.takes_rows else [x]).tobytes() == expected


def test_settings_can_be_searched_in_a_pipeline(voices):
    pipeline = make_pipeline(msense.PLP(), msense.Summary(), msense.TreeClassifier())
    search = GridSearchCV(pipeline, {"plp__coefficients": np.array([4, 9])}, cv=2).fit(
        voices.X, voices.y
    )
    assert (
        search.best_estimator_[-1].n_features_in_ == 14 * search.best_params_["plp__coefficients"]
    )


@each
@pytest.mark.parametrize("level", [0, 0.3])
def test_a_constant_signal_gives_finite_features(front_end, channels, level):
    assert np.isfinite(front_end(np.full((1000, channels), level))).all()
