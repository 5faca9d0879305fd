/* The tables of a scale stage, which trainers read too. */
#ifndef MSENSE_FEATURES_SCALE_H
#define MSENSE_FEATURES_SCALE_H

enum { MSENSE_OFFSETS, MSENSE_GAINS };

#endif
