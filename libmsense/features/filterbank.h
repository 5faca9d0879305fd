/* The weights that sum the bins of a spectrum into auditory bands. */
#ifndef MSENSE_FEATURES_FILTERBANK_H
#define MSENSE_FEATURES_FILTERBANK_H

#include "base/portable.h"

typedef enum msense_band_scale {
    MSENSE_HTK_MEL,    /* triangles of height 1, straight-sided in mels; Kaldi's too */
    MSENSE_SLANEY_MEL, /* triangles of equal area, straight-sided in Hz */
    MSENSE_BARK        /* flat tops with exponential skirts, the first and last on the edges */
} msense_band_scale;

typedef struct msense_band_layout {
    msense_band_scale scale;
    size_t bands;
    double low_hz;
    double high_hz;
} msense_band_layout;

double msense_to_scale(msense_band_scale scale, double hz);

typedef struct msense_band_shape {
    msense_band_scale scale;
    double hz[3];    /* the lower corner, the centre and the upper corner */
    double place[3]; /* the same on the scale */
} msense_band_shape;

msense_band_shape msense_band_at(const msense_band_layout *layout, size_t band);

/* 0 outside the band. */
double msense_band_weight(const msense_band_shape *band, double hz);

#endif
