#include "kernels/product.h"

void msense_pack_panels(msense_left source, size_t depth, size_t columns, float *panels) {
    for (size_t first = 0; first < columns; first += MSENSE_PANEL) {
        const size_t end = msense_min(first + MSENSE_PANEL, columns);
        for (size_t row = 0; row < depth; row++)
            for (size_t column = first; column < end; column++)
                *panels++ = source.data[row * source.row_stride + column * source.column_stride];
    }
}

void msense_unpack_panels(const float *panels, size_t depth, size_t columns, float *out,
                          size_t stride) {
    for (size_t first = 0; first < columns; first += MSENSE_PANEL) {
        const size_t width = msense_min(MSENSE_PANEL, columns - first);
        for (size_t row = 0; row < depth; row++, panels += width)
            msense_copy(out + row * stride + first, panels, width);
    }
}
