/* Front ends for one channel of sound in [-1, 1]. Each gives one row per whole frame, with the same
 * bits on every target. docs/features.md has their steps. */
#ifndef MSENSE_AUDIO_H
#define MSENSE_AUDIO_H

#include "msense/builder.h"

MSENSE_BEGIN_DECLARATIONS

extern const msense_stage_kind msense_bands_stage, msense_plp_stage, msense_rasta_stage,
    msense_mix_stage, msense_pitch_stage, msense_crossings_stage;

typedef enum msense_plp_style {
    MSENSE_PLP_KALDI, /* mel bands; the first coefficient is the log energy */
    MSENSE_PLP_HTK,   /* mel bands; the log gain comes last */
    MSENSE_PLP_BARK   /* Hermansky's, as in rastamat; the log gain comes first */
} msense_plp_style;

typedef struct msense_plp_config {
    msense_plp_style style;
    float frame_ms;
    float hop_ms;
    size_t coefficients;
    size_t order; /* of the predictor: at least coefficients - 1, and at most the bands */
    size_t bands; /* 0 for one to each Bark */
    float low_hz;
    float high_hz; /* 0 for half the rate */
    float preemphasis;
    float lifter;  /* the length of the sine, or for Bark PLP an exponent up to 10; 0 for none */
    bool rasta;    /* filter out what changes too slowly to be speech, such as the microphone */
    size_t deltas; /* 1 appends deltas, 2 their deltas too */
} msense_plp_config;

/* For Kaldi's style: 30 ms frames every 10 ms, 16 coefficients from 23 bands, and their deltas. The
 * other styles have the defaults of their sources. */
msense_plp_config msense_plp_defaults(msense_plp_style style);

/* Perceptual linear prediction. */
msense_status msense_add_plp(msense_builder *builder, const msense_plp_config *config,
                             msense_error *error);

/* By librosa's conventions: a Hann taper, Slaney's mel bands of equal area, and decibels. */
typedef struct msense_mel_config {
    float frame_ms;
    float hop_ms;
    size_t fft_length; /* 0 for the first fast length that holds a frame */
    size_t bands;
    float low_hz;
    float high_hz;       /* 0 for half the rate */
    float floor_db;      /* quieter bands are raised to this */
    size_t coefficients; /* of MFCC */
    size_t deltas;
} msense_mel_config;

/* 25 ms frames every 10 ms, 40 bands, a floor of -100 dB, 13 coefficients and no deltas. */
msense_mel_config msense_mel_defaults(void);

msense_status msense_add_log_mel(msense_builder *builder, const msense_mel_config *config,
                                 msense_error *error);

/* The orthonormal cosine transform of that. */
msense_status msense_add_mfcc(msense_builder *builder, const msense_mel_config *config,
                              msense_error *error);

typedef struct msense_pitch_config {
    float frame_ms; /* at least two periods of low_hz */
    float hop_ms;
    float low_hz;
    float high_hz;
    float threshold;
} msense_pitch_config;

/* 40 ms frames every 10 ms, 60 to 500 Hz, and a threshold of 0.15. */
msense_pitch_config msense_pitch_defaults(void);

/* YIN. Each row has the pitch in Hz and its aperiodicity, which is below the threshold where the
 * frame is voiced and 1 where nothing repeats. */
msense_status msense_add_pitch(msense_builder *builder, const msense_pitch_config *config,
                               msense_error *error);

/* Changes of sign for each sample of a frame. */
msense_status msense_add_zero_crossings(msense_builder *builder, float frame_ms, float hop_ms,
                                        msense_error *error);

MSENSE_END_DECLARATIONS

#endif
