import numpy as np
import pytest
from sklearn.model_selection import GroupKFold, cross_val_predict
from sklearn.pipeline import make_pipeline

import msense

PIPELINE = make_pipeline(msense.Summary(), msense.TreeClassifier())


@pytest.fixture
def X(rng):
    return rng.normal(5, [1, 2, 3, 4, 5, 6], (200, 500, 6)).astype(np.float32)


def varied(X, **changes):
    return np.array(msense.Augmented(PIPELINE, **changes).vary(X))


def test_no_change_is_a_copy_and_a_copy_does_not_depend_on_its_neighbours(X):
    np.testing.assert_array_equal(varied(X), X)
    np.testing.assert_array_equal(varied(X, snr_db=(0, 9))[7], varied(X[7:8], snr_db=(0, 9))[0])


def test_noise_and_gain_fill_their_ranges(X):
    snr = 20 * np.log10(X.std(axis=1) / (varied(X, snr_db=(10, 30)) - X).std(axis=1))
    np.testing.assert_allclose(
        np.percentile(snr, [1, 50, 99], axis=0).T, [[10, 20, 30]] * 6, atol=1.5
    )
    gain = 20 * np.log10(varied(X, gain_db=6)[:, 0, 0] / X[:, 0, 0])
    np.testing.assert_allclose([gain.min(), gain.max()], [-6, 6], atol=0.3)


def test_a_shift_rolls_the_clip():
    ramps = np.arange(100) + np.arange(300)[:, None] * 100
    rolled = varied(ramps, shift=0.1) % 100
    assert set((rolled[:, 0] + 50) % 100 - 50) == set(range(-10, 11))
    assert (np.diff(rolled) % 100 == 1).all()


def test_a_rotation_keeps_lengths_and_stays_within_its_angle(X):
    before, after = X.reshape(-1, 3), varied(X, rotation=20).reshape(-1, 3)
    np.testing.assert_allclose((after**2).sum(1), (before**2).sum(1), rtol=1e-5)
    assert 19 < np.degrees(np.arccos(((before * after).sum(1) / (before**2).sum(1)).min())) < 20.01


def test_compare_and_convert_agree_with_the_estimator(voices):
    estimator = msense.Augmented(make_pipeline(msense.PLP(), *PIPELINE), copies=2, snr_db=(0, 20))
    predicted = cross_val_predict(
        estimator, voices.X, voices.y, groups=voices.groups, cv=GroupKFold(5)
    )
    assert msense.compare({"a": estimator}, voices).table.accuracy[0] == np.mean(
        predicted == voices.y
    )
    estimator.fit(voices.X, voices.y)
    np.testing.assert_array_equal(
        msense.convert(estimator).run(voices.X), estimator.predict_proba(voices.X)
    )


def test_skew_turns_each_sensor_on_its_own(X):
    before, after = (clips.reshape(200, 500, 2, 3) for clips in (X, varied(X, skew=30)))
    np.testing.assert_allclose(*(np.linalg.norm(v, axis=3) for v in (before, after)), rtol=1e-5)
    between = [np.prod(v, axis=2).sum(axis=2) for v in (before, after)]
    assert np.median(np.abs(between[0] - between[1])) > 1


def test_stretch_changes_the_speed_about_the_middle():
    ramps = (np.arange(100) + 1000 * np.arange(300)[:, None]).astype(np.float32)
    changed = varied(ramps, stretch=0.2).reshape(300, 100)
    np.testing.assert_allclose(changed[:, 50], ramps[:, 50], atol=0.05)
    speeds = (changed[:, 70] - changed[:, 30]) / 40
    np.testing.assert_allclose(np.percentile(speeds, [0, 50, 100]), [0.8, 1, 1.2], atol=0.03)


@pytest.mark.filterwarnings("ignore:A column-vector y")
def test_labels_may_come_as_a_column(X):
    y = np.arange(len(X)) % 2
    assert (msense.Augmented(PIPELINE).fit(X, y[:, None]).predict(X) == y).all()
