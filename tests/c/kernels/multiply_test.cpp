#include "support.hpp"

ON_EACH_SIMD(Multiply);

TEST_P(Multiply, MatchesThePlainProductInEveryLayout) {
    const size_t depth = 7;
    for (const size_t columns : {1, 3, 8, 15, 16, 17, 31, 48, 70, 128, 157, 240})
        for (size_t rows = 1; rows < 14; rows++) {
            const Floats left = noise(rows * depth);
            const Floats right = noise(msense_padded(depth, columns));
            const Floats bias = noise(columns);
            Floats transposed(left.size());
            Doubles expected(rows * columns);
            for (size_t r = 0; r < rows; r++)
                for (size_t c = 0; c < columns; c++) {
                    expected[r * columns + c] = bias[c];
                    for (size_t k = 0; k < depth; k++) {
                        expected[r * columns + c] +=
                            double{left[r * depth + k]} * right[k * columns + c];
                        transposed[k * rows + r] = left[r * depth + k];
                    }
                }
            Floats out(expected.size());
            msense_product product = {rows,
                                      depth,
                                      columns,
                                      msense_transposed(transposed.data(), rows),
                                      msense_row_major(right.data(), columns),
                                      bias.data(),
                                      false,
                                      out.data(),
                                      columns,
                                      nullptr,
                                      false};
            kernels->multiply(&product);
            expect_close(out, expected, 1e-5);

            // One row at a time from panels gives the same bits.
            Floats panels(right.size());
            Floats alone(out.size());
            msense_pack_panels(msense_by_rows(right.data(), columns), depth, columns,
                               panels.data());
            product.rows = 1;
            product.right = msense_panels(panels.data(), depth, columns);
            for (size_t r = 0; r < rows; r++) {
                product.left = msense_by_rows(&left[r * depth], depth);
                product.out = &alone[r * columns];
                kernels->multiply(&product);
            }
            ASSERT_TRUE(same_bits(out, alone)) << rows << " x " << columns;
        }
}

TEST_P(Multiply, Transposes) {
    for (const size_t rows : {1, 5, 16, 35})
        for (const size_t width : {1, 4, 17, 32}) {
            const Floats values = noise(rows * width);
            Floats out(values.size());
            kernels->transpose(matrix(values, width), out.data());
            for (size_t i = 0; i < values.size(); i++)
                ASSERT_EQ(out[i % width * rows + i / width], values[i]);
        }
}
