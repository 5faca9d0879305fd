/* Helium sums the products of a whole vector into one number. So a vector here is 16 steps of one
 * column, gathered from the panel, and not a few steps of many columns as in body.h. */
#include "kernels/isa/common.h"

#if defined(MSENSE_HELIUM)
#include <arm_mve.h>

enum { COLUMNS_AT_ONCE = 4 };

/* Up to four quads of inputs. `places` has the addresses of the first column's weights for them. */
INLINE void add_quads(int32_t *sums, size_t count, const uint8_t *left, uint32x4_t places,
                      size_t quads) {
    const mve_pred16_t used = vctp32q(quads);
#define WEIGHTS(column)                                                                            \
    (int8x16_t)(quads == 4 ? vldrwq_gather_base_s32(places, 4 * (column))                          \
                           : vldrwq_gather_base_z_s32(places, 4 * (column), used))
    const int8x16_t x = (int8x16_t)((quads == 4 ? vld1q_u8(left) : vld1q_z_u8(left, used)) ^ 128);
    sums[0] = vmladavaq_s8(sums[0], x, WEIGHTS(0));
    if (count == COLUMNS_AT_ONCE) { /* the offsets must be constants in the source */
        sums[1] = vmladavaq_s8(sums[1], x, WEIGHTS(1));
        sums[2] = vmladavaq_s8(sums[2], x, WEIGHTS(2));
        sums[3] = vmladavaq_s8(sums[3], x, WEIGHTS(3));
    }
}

INLINE void multiply_columns(const msense_int8_product *p, size_t column, size_t count) {
    const msense_spans spans = p->spans ? *p->spans : (msense_spans){NULL, 1, p->quads, 0};
    const size_t panel = column / MSENSE_INT8_PANEL * MSENSE_INT8_PANEL;
    const uint32_t step = 4 * msense_min(MSENSE_INT8_PANEL, p->columns - panel);
    const uint32x4_t first_places =
        (uint32x4_t){0, 1, 2, 3} * step +
        (uint32_t)(p->weights + 4 * (panel * p->quads + column - panel));
    int32_t starts[COLUMNS_AT_ONCE];
    for (size_t i = 0; i < count; i++)
        starts[i] = (int32_t)((uint32_t)p->bias[column + i] +
                              (uint32_t)(128 - p->zero) * (uint32_t)p->weight_sums[column + i]);

    for (size_t row = 0; row < p->rows; row++) {
        int32_t sums[COLUMNS_AT_ONCE];
        for (size_t i = 0; i < count; i++)
            sums[i] = starts[i];
        uint32x4_t places = first_places;
        const uint8_t *start = p->left + msense_row_start(p->spans, row, p->left_stride);
        for (size_t span = 0; span < spans.count; span++, start += spans.stride) {
            const uint8_t *left = start;
            NO_UNROLL
            for (size_t n = spans.length / 4; n > 0; n--, left += 16, places += 4 * step)
                add_quads(sums, count, left, places, 4);
            if (spans.length % 4 != 0) {
                add_quads(sums, count, left, places, spans.length % 4);
                places += spans.length % 4 * step;
            }
        }
        for (size_t i = 0; i < count; i++)
            p->out[row * p->columns + column + i] = (float)sums[i];
    }
}

void msense_int8_helium(const msense_int8_product *product) {
    const msense_int8_product p = *product;
    size_t column = 0;
    for (; column + COLUMNS_AT_ONCE <= p.columns; column += COLUMNS_AT_ONCE)
        multiply_columns(&p, column, COLUMNS_AT_ONCE);
    for (; column < p.columns; column++)
        multiply_columns(&p, column, 1);
}
#endif
