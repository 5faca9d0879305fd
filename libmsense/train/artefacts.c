/* Simulated blinks and muscle bursts, to be added to real EEG. */
#include "msense/artefacts.h"

#include "base/error.h"
#include "base/random.h"

/* Even on a logarithmic scale. */
static double between(msense_random *random, double low, double high) {
    return low * pow(high / low, msense_random_unit(random));
}

static double mean_deviation(msense_matrix clip) {
    double total = 0;
    for (size_t channel = 0; channel < clip.width; channel++) {
        double sum = 0;
        double squares = 0;
        for (size_t row = 0; row < clip.rows; row++) {
            const double x = (double)clip.data[row * clip.width + channel] - clip.data[channel];
            sum += x;
            squares += x * x;
        }
        total += sqrt(fabs(squares - sum * sum / (double)clip.rows) / (double)clip.rows);
    }
    return total / (double)clip.width;
}

/* Half a cosine up to the peak and another down, all in rows. */
typedef struct envelope {
    double peak;
    double rise;
    double fall;
} envelope;

static float height_at(envelope shape, size_t row) {
    const double past = (double)row - shape.peak;
    const double phase = past / (past < 0 ? shape.rise : shape.fall);
    return fabs(phase) < 1 ? (float)(0.5 + 0.5 * cos(MSENSE_PI * phase)) : 0;
}

/* Multiplies a channel by noise of variance 1, from a resonator with a zero at each end. */
static void times_noise(float *channel, msense_matrix clip, double hz, double rate,
                        msense_random *random) {
    const double width_hz = 30;
    const double radius = exp(-MSENSE_PI * width_hz / rate);
    const double feedback = 2 * radius * cos(2 * MSENSE_PI * hz / rate);
    const double gain = sqrt(6 * (1 - radius * radius));
    double last = 0;
    double before = 0;
    for (size_t row = 0; row < clip.rows; row++) {
        const double next =
            msense_random_unit(random) - 0.5 + feedback * last - radius * radius * before;
        channel[row * clip.width] *= (float)(gain * (next - before));
        before = last;
        last = next;
    }
}

msense_status msense_simulate_artefact(msense_artefact artefact, msense_matrix clip, float rate,
                                       uint64_t seed, float *out, size_t out_size,
                                       msense_error *error) {
    const bool blink = artefact == MSENSE_BLINK;
    MSENSE_REQUIRE(blink || artefact == MSENSE_MUSCLE, "artefact is unknown");
    MSENSE_REQUIRE(rate >= 100 && rate <= 1e8F, "rate must be from 100 to 1e8 Hz");
    MSENSE_REQUIRE(clip.rows > 0 && clip.width > 0, "the clip is empty");
    MSENSE_REQUIRE(out_size >= clip.rows * clip.width, "out must be as large as the clip");

    msense_random random = msense_random_for(seed, artefact);
    const double rows = rate * between(&random, 0.2, blink ? 0.5 : 1);
    const double rising = blink ? 1 / 3.0 : 0.5; /* a lid closes faster than it opens */
    const envelope shape = {(0.05 + 0.9 * msense_random_unit(&random)) * (double)clip.rows,
                            rising * rows, (1 - rising) * rows};
    const double sign = msense_random_below(&random, 2) ? 1 : -1; /* as the reference has it */
    const double size =
        sign * mean_deviation(clip) * between(&random, blink ? 5 : 2, blink ? 30 : 10);
    const double focus = between(&random, 2, 16);
    const double hz = between(&random, 25, 40);
    const size_t nearest = msense_random_below(&random, clip.width);

    for (size_t row = 0; row < clip.rows; row++) {
        const float height = height_at(shape, row);
        for (size_t channel = 0; channel < clip.width; channel++)
            out[row * clip.width + channel] = height;
    }
    for (size_t channel = 0; channel < clip.width; channel++) {
        if (!blink)
            times_noise(out + channel, clip, hz, rate, &random);
        const double share = channel == nearest ? 1 : pow(msense_random_unit(&random), focus);
        for (size_t at = channel; at < clip.rows * clip.width; at += clip.width)
            out[at] = clip.data[at] + (float)(size * share) * out[at];
    }
    return MSENSE_OK;
}
