#include "kernels/product.h"

void msense_pack_panels(msense_left source, size_t depth, size_t columns, float *panels) {
    for (size_t first = 0; first < columns; first += MSENSE_PANEL) {
        const size_t end = msense_min(first + MSENSE_PANEL, columns);
        for (size_t row = 0; row < depth; row++)
            for (size_t column = first; column < end; column++)
                *panels++ = source.data[row * source.row_stride + column * source.column_stride];
    }
}
