/* For flowing stages that read several rows at once: keeps the rows that a call did not use up,
 * and puts them in front of the next call's, so that chunk boundaries cannot be seen. */
#ifndef MSENSE_BASE_HISTORY_H
#define MSENSE_BASE_HISTORY_H

#include "base/stage.h"

typedef struct msense_reach {
    size_t span;  /* rows read at once; fewer than this are ever kept */
    size_t lead;  /* rows made up before the window's first */
    size_t trail; /* and after its last */
    bool repeat;  /* made-up rows copy the nearest real one; otherwise they are zero */
} msense_reach;

/* The state of such a stage. */
typedef struct msense_history {
    uint32_t own; /* for the stage's own use */
    uint32_t held;
    uint32_t skip; /* rows still to be passed over, where hops are longer than the span */
    bool started;
    float rows[];
} msense_history;

msense_needs msense_history_needs(const msense_stage *stage, msense_reach reach, uint64_t rows);

/* The kept, made-up and new rows, one after another at the start of the call's scratch. */
msense_matrix msense_history_extend(const msense_call *call, msense_reach reach);

/* Keeps those of the extended rows that come after the first `used`. */
void msense_history_keep(const msense_call *call, msense_matrix extended, size_t used);

/* How many spans, `hop` rows apart, lie wholly within `rows` rows. */
static inline size_t msense_span_count(size_t rows, size_t span, size_t hop) {
    return rows < span ? 0 : (rows - span) / hop + 1;
}

#endif
