/* Student's distribution, for the t-tests that select features. */
#ifndef MSENSE_TRAIN_STUDENT_H
#define MSENSE_TRAIN_STUDENT_H

#include "base/portable.h"

/* The chance that Student's t with those degrees of freedom, 1 or more, lies beyond +-t. */
double msense_student_tails(double t, double freedom);

#endif
