#include "msense/augment.h"

#include "base/error.h"
#include "base/random.h"

static double between(msense_random *random, double low, double high) {
    return low + (high - low) * msense_random_unit(random);
}

/* The sum of four even draws is near enough to normal for noise, and much quicker. */
static float unit_noise(msense_random *random) {
    const uint64_t bits = msense_random_next(random);
    const uint64_t sum =
        (bits & 0xffff) + (bits >> 16 & 0xffff) + (bits >> 32 & 0xffff) + (bits >> 48);
    return ((float)(int32_t)sum - 2 * 65535.F) * (1.7320508F / 65536);
}

/* Reads the clip as a loop, from the row `start` on, with straight lines between its rows. */
static void play(msense_matrix clip, double start, double speed, float *out) {
    for (size_t row = 0; row < clip.rows; row++, out += clip.width) {
        const double time = start + speed * (double)row;
        const float past = (float)(time - floor(time));
        const float *before = clip.data + (size_t)time % clip.rows * clip.width;
        const float *after = clip.data + ((size_t)time + 1) % clip.rows * clip.width;
        for (size_t i = 0; i < clip.width; i++)
            out[i] = before[i] + past * (after[i] - before[i]);
    }
}

/* Rodrigues' formula, with one turn for all of the vectors, which are `stride` floats apart. */
static void rotate(float *vectors, size_t count, size_t stride, double degrees,
                   msense_random *random) {
    const double height = between(random, -1, 1);
    const double turn = between(random, 0, 2 * MSENSE_PI);
    const double radius = sqrt(1 - height * height);
    const double axis[] = {radius * cos(turn), radius * sin(turn), height};
    const double angle = between(random, -degrees, degrees) * MSENSE_PI / 180;
    const double cosine = cos(angle);
    const double sine = sin(angle);
    for (size_t n = 0; n < count; n++) {
        float *v = vectors + n * stride;
        const double x[] = {v[0], v[1], v[2]};
        const double along = (axis[0] * x[0] + axis[1] * x[1] + axis[2] * x[2]) * (1 - cosine);
        for (size_t i = 0; i < 3; i++) {
            const double across =
                axis[(i + 1) % 3] * x[(i + 2) % 3] - axis[(i + 2) % 3] * x[(i + 1) % 3];
            v[i] = (float)(x[i] * cosine + across * sine + axis[i] * along);
        }
    }
}

static void add_noise(float *channel, size_t count, size_t width, double snr_db,
                      msense_random *random) {
    double sum = 0;
    double squares = 0;
    for (size_t row = 0; row < count; row++) {
        const double x = channel[row * width] - channel[0];
        sum += x;
        squares += x * x;
    }
    const double variance = fabs(squares - sum * sum / (double)count) / (double)count;
    const float level = (float)sqrt(variance * pow(10, -snr_db / 10));
    for (size_t row = 0; row < count; row++)
        channel[row * width] += level * unit_noise(random);
}

static uint64_t hash_of(msense_matrix clip) {
    uint64_t hash = 0;
    for (size_t i = 0; i < clip.rows * clip.width; i++) {
        uint32_t bits;
        memcpy(&bits, clip.data + i, sizeof bits);
        hash = hash * 31 + bits;
    }
    return hash;
}

msense_status msense_augment(const msense_augment_config *config, msense_matrix clip, uint64_t seed,
                             float *out, size_t out_size, msense_error *error) {
    const size_t size = clip.rows * clip.width;
    MSENSE_REQUIRE(out_size >= size, "out must be as large as the clip");
    MSENSE_REQUIRE(config->shift >= 0 && config->shift <= 1, "shift must be from 0 to 1");
    MSENSE_REQUIRE(config->rotation >= 0 && config->rotation <= 180,
                   "rotation must be from 0 to 180");
    MSENSE_REQUIRE(config->skew >= 0 && config->skew <= 180, "skew must be from 0 to 180");
    MSENSE_REQUIRE(config->rotation + config->skew == 0 || clip.width % 3 == 0,
                   "rotation and skew need channels in threes");
    MSENSE_REQUIRE(config->stretch >= 0 && config->stretch <= 0.5, "stretch must be from 0 to 0.5");
    MSENSE_REQUIRE(config->gain_db >= 0 && config->gain_db <= 100, "gain_db must be from 0 to 100");
    MSENSE_REQUIRE(-100 <= config->least_snr_db && config->least_snr_db <= config->most_snr_db &&
                       config->most_snr_db <= 200,
                   "snr_db must be a rising pair from -100 to 200");
    if (size == 0)
        return MSENSE_OK;

    msense_random random = msense_random_for(seed, hash_of(clip));
    const double shift = between(&random, 1 - config->shift, 1 + config->shift);
    const size_t first = (size_t)(shift * (double)clip.rows + 0.5) % clip.rows;
    if (config->stretch > 0) {
        const double speed = between(&random, 1 - config->stretch, 1 + config->stretch);
        play(clip, (double)first + (double)clip.rows * (1.5 - speed / 2), speed, out);
    } else {
        const size_t cut = first * clip.width;
        msense_copy(out, clip.data + cut, size - cut);
        msense_copy(out + size - cut, clip.data, cut);
    }
    if (config->rotation > 0)
        rotate(out, size / 3, 3, config->rotation, &random);
    for (size_t channel = 0; config->skew > 0 && channel < clip.width; channel += 3)
        rotate(out + channel, clip.rows, clip.width, config->skew, &random);
    const float gain = (float)pow(10, between(&random, -config->gain_db, config->gain_db) / 20);
    for (size_t i = 0; i < size; i++)
        out[i] *= gain;
    const double snr_db = between(&random, config->least_snr_db, config->most_snr_db);
    for (size_t channel = 0; config->noise && channel < clip.width; channel++)
        add_noise(out + channel, clip.rows, clip.width, snr_db, &random);
    return MSENSE_OK;
}
