/* Recursive filters, given as analog sections. */
#ifndef MSENSE_SIGNAL_IIR_H
#define MSENSE_SIGNAL_IIR_H

#include "base/builder.h"
#include "msense/filters.h"

enum { MSENSE_MAX_SECTIONS = 64 };

/* (high s^2 + band s + low) / (s^2 + damping s + square), where a frequency f is tan(pi f / rate):
 * what the bilinear transform turns into a digital section. */
typedef struct msense_analog {
    double high;
    double band;
    double low;
    double damping;
    double square;
} msense_analog;

/* `poles` sets how far a zero-phase filter extends its window. */
msense_status msense_add_sections(msense_builder *builder, const msense_analog *sections,
                                  size_t count, size_t poles, msense_phase phase,
                                  msense_error *error);

/* Requires edges that make a filter at the builder's rate. */
msense_status msense_check_band(const msense_builder *builder, const msense_band *band,
                                msense_error *error);

#endif
