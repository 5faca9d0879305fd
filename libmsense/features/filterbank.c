#include "features/filterbank.h"

/* Slaney's scale is linear up to 15 mels at 1 kHz, and then takes 27 mels for a factor of 6.4. */
#define SLANEY_STEP (log(6.4) / 27)

double msense_to_scale(msense_band_scale scale, double hz) {
    if (scale == MSENSE_HTK_MEL)
        return 1127 * log(1 + hz / 700);
    if (scale == MSENSE_SLANEY_MEL)
        return hz < 1000 ? hz * 15 / 1000 : 15 + log(hz / 1000) / SLANEY_STEP;
    return 6 * log(hz / 600 + sqrt(hz * hz / (600 * 600) + 1));
}

static double to_hz(msense_band_scale scale, double place) {
    if (scale == MSENSE_HTK_MEL)
        return 700 * (exp(place / 1127) - 1);
    if (scale == MSENSE_SLANEY_MEL)
        return place < 15 ? place * 1000 / 15 : 1000 * exp((place - 15) * SLANEY_STEP);
    return 300 * (exp(place / 6) - exp(-place / 6));
}

msense_band_shape msense_band_at(const msense_band_layout *layout, size_t band) {
    const double margin = layout->scale == MSENSE_BARK ? 0 : 1; /* from an edge to a centre */
    const double low = msense_to_scale(layout->scale, layout->low_hz);
    const double spacing = (msense_to_scale(layout->scale, layout->high_hz) - low) /
                           ((double)layout->bands - 1 + 2 * margin);
    msense_band_shape shape = {.scale = layout->scale};
    for (size_t i = 0; i < 3; i++) {
        shape.place[i] = low + spacing * ((double)(band + i) + margin - 1);
        shape.hz[i] = to_hz(layout->scale, shape.place[i]);
    }
    return shape;
}

static double triangle(const double *corners, double x) {
    const double *side = x < corners[1] ? corners : corners + 2;
    const double height = (x - *side) / (corners[1] - *side);
    return height > 1e-9 ? height : 0;
}

double msense_band_weight(const msense_band_shape *band, double hz) {
    if (band->scale == MSENSE_SLANEY_MEL)
        return triangle(band->hz, hz) * 2 / (band->hz[2] - band->hz[0]);
    const double place = msense_to_scale(band->scale, hz);
    if (band->scale == MSENSE_HTK_MEL)
        return triangle(band->place, place);
    const double offset = place - band->place[1];
    const double decades = offset < -0.5 ? offset + 0.5 : offset > 0.5 ? -2.5 * (offset - 0.5) : 0;
    return decades > -14 ? pow(10, decades) : 0;
}
