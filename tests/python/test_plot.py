import numpy as np
import pytest
import scipy.signal
from sklearn.pipeline import make_pipeline

import msense
from msense import plot

AWKWARD = ["<script>alert(1)</script>", r"$\frac$", "_quiet & low"]


@pytest.mark.parametrize("zero_phase", [False, True])
def test_a_response_is_scipys(zero_phase):
    band = msense.Butterworth(256, 1, 45, zero_phase=zero_phase)
    first, notch, both = plot.response(band, msense.Notch(256)).axes[0].lines
    hz, gain = first.get_data()
    sections = scipy.signal.butter(4, [1, 45], "bandpass", fs=256, output="sos")
    wanted = abs(scipy.signal.sosfreqz(sections, hz, fs=256)[1]) ** (1 + zero_phase)
    np.testing.assert_allclose(10 ** (gain / 20), wanted, atol=1e-4)
    assert hz[notch.get_ydata().argmin()] == pytest.approx(50, abs=0.01)
    np.testing.assert_allclose(both.get_ydata(), gain + notch.get_ydata(), atol=1e-3)


def test_a_response_takes_filters_of_one_rate():
    with pytest.raises(ValueError, match="one rate"):
        plot.response(msense.Notch(256), msense.Notch(512))
    with pytest.raises(ValueError, match="PLP is not a filter"):
        plot.response(msense.PLP(8000))


def test_a_long_signal_keeps_its_peak_in_few_points():
    samples = np.zeros(3_000_000, np.float32)
    samples[1_234_567] = -0.7
    seconds, values = plot.signal(samples, 1000).axes[0].lines[0].get_data()
    assert len(values) < 10_000
    assert values.min() == np.float32(-0.7)
    assert seconds[values.argmin()] == pytest.approx(1234.567, abs=1)


def test_channels_keep_their_names_and_do_not_overlap(rng):
    samples = np.float32(rng.uniform(-1, 1, (200, 3)) + np.array([4000, 0, -50]))
    figure = plot.signal(msense.Signal(samples, 50, AWKWARD))
    top, middle, _ = (line.get_ydata() for line in figure.axes[0].lines)
    assert np.percentile(top, 5) > np.percentile(middle, 95)
    assert [label.get_text() for label in figure.axes[0].get_yticklabels()] == AWKWARD
    assert figure._repr_png_().startswith(b"\x89PNG")
    with pytest.raises(ValueError, match="rate"):
        plot.signal(samples)


def test_stage_costs_are_the_counts_and_the_bytes(voice_pipeline, voices, hexagon):
    model = msense.convert(voice_pipeline)
    counts, sizes = plot.stage_costs(model, voices.X[:1], [hexagon]).axes
    with model.on(hexagon) as moved:
        assert [bar.get_width() for bar in counts.patches] == [
            *moved.profile(voices.X[:1]).ticks[0]
        ]
    assert counts.get_xlabel() == "packets, counted"
    assert [bar.get_width() for bar in sizes.patches] == [stage.nbytes for stage in model.stages]


def test_names_stay_text_in_tables_and_legends(rng):
    data = msense.Dataset(rng.normal(size=(30, 50)), AWKWARD * 10, np.arange(30) // 6, 50)
    pipeline = make_pipeline(msense.Summary(), msense.TreeClassifier())
    model = msense.convert(pipeline.fit(data.X, data.y))
    report = msense.compare(dict.fromkeys(AWKWARD, pipeline), data, show_progress=False)
    plan = msense.plan({AWKWARD[0]: msense.App(model, data.X[:1], interval=1)}, count=False)
    for shown in (data, model, report, plan):
        html = shown._repr_html_()
        assert html.startswith('<div class="tex2jax_ignore mathjax_ignore">')
        assert "&lt;script&gt;" in html
        assert "<script>" not in html
    figure = report.plot()
    figure.png()  # which would fail on a formula
    assert [text.get_text().split(",")[0] for text in figure.legends[0].get_texts()] == AWKWARD
