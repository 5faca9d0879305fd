/* One kernel for each kind of stage in kinds.c. All take the same arguments: the stage's input and
 * output, its first two tables and its settings, in the slots that the kind's own file names.
 *
 * The heavy ones give a work item TILE rows and a vector of LANES columns or components, so that
 * each weight that it loads is used TILE times. Neighbouring items take neighbouring rows, and so
 * read the same weights at once. */
#define TILE 4
#define LANES 16

#define STAGE                                                                                      \
    global const float *in, global float *out, global const float *first, global float *second,    \
        uint8 setting, uint first_size, uint in_width, uint out_width, uint rows

#define EACH_ROW _Pragma("unroll") for (uint r = 0; r < TILE; r++)

/* Gives this work item its first row and column, or returns if it has none. */
#define LOCATE(item_rows, item_columns)                                                            \
    const uint tiles = (rows + (item_rows) - 1) / (item_rows);                                     \
    const uint row = (uint)get_global_id(0) % tiles * (item_rows);                                 \
    const uint column = (uint)get_global_id(0) / tiles * (item_columns);                           \
    if (column >= out_width)                                                                       \
    return

float16 load_up_to(global const float *from, uint count) {
    if (count >= LANES)
        return vload16(0, from);
    float lanes[LANES] = {0};
    for (uint i = 0; i < count; i++)
        lanes[i] = from[i];
    return vload16(0, lanes);
}

void store_up_to(float16 values, global float *to, uint count) {
    if (count >= LANES) {
        vstore16(values, 0, to);
        return;
    }
    float lanes[LANES];
    vstore16(values, 0, lanes);
    for (uint i = 0; i < count; i++)
        to[i] = lanes[i];
}

/* Columns from `start` on of a row that repeats `period` numbers. */
float16 load_repeating(global const float *from, uint start, uint period) {
    if (start % period + LANES <= period)
        return vload16(0, from + start % period);
    float lanes[LANES];
    for (uint i = 0; i < LANES; i++)
        lanes[i] = from[(start + i) % period];
    return vload16(0, lanes);
}

/* In the order of msense_activation. */
enum { IDENTITY, RELU, SIGMOID, TANH, RELU6, ELU, ERF };

float16 activated(uint activation, float16 x) {
    switch (activation) {
    case RELU:
        return x < 0 ? 0 : x;
    case SIGMOID:
        return 1 / (1 + exp(-x));
    case TANH:
        return tanh(x);
    case RELU6:
        return x < 0 ? 0 : x > 6 ? 6 : x;
    case ELU:
        return x < 0 ? exp(x) - 1 : x;
    case ERF:
        return erf(x);
    default:
        return x;
    }
}

/* The weights are panels, which end with enough padding for a narrow one to be loaded whole. */
kernel void dense(STAGE) {
    LOCATE(TILE, LANES);
    const uint columns = min(out_width - column, (uint)LANES);
    global const float *weights = first + (size_t)column * in_width;
    global const float *inputs[TILE];
    float16 sums[TILE];
    EACH_ROW {
        inputs[r] = in + (size_t)min(row + r, rows - 1) * in_width;
        sums[r] = load_up_to(second + column, columns);
    }
    for (uint i = 0; i < in_width; i++, weights += columns) {
        const float16 weight = vload16(0, weights);
        EACH_ROW sums[r] += inputs[r][i] * weight;
    }
    EACH_ROW if (row + r < rows) store_up_to(activated(setting.s0, sums[r]),
                                             out + (size_t)(row + r) * out_width + column, columns);
}

/* exp(x) for x <= 0, which is all that a sum relative to its largest term needs. The built-in one
 * is not a vector routine on every device. A NaN stays one. */
float16 decayed(float16 x) {
    const float16 twos = (x < -80 ? -80 : x) * M_LOG2E_F;
    const float16 rounded = twos + 0x1.8p23f; /* its low bits are now the nearest whole number */
    const float16 y = (twos - (rounded - 0x1.8p23f)) * M_LN2_F;
    const float16 series =
        1 + y * (1 + y * (1 / 2.f + y * (1 / 6.f + y * (1 / 24.f + y * (1 / 120.f + y / 720)))));
    return series * as_float16((as_uint16(rounded) + 127) << 23);
}

float largest(float16 x) {
    const float8 eight = max(x.lo, x.hi);
    const float4 four = max(eight.lo, eight.hi);
    return max(max(four.x, four.y), max(four.z, four.w));
}

float sum_of(float16 x) {
    const float8 eight = x.lo + x.hi;
    return dot(eight.lo + eight.hi, (float4)1);
}

/* The first table is as upload.c lays it out: for each LANES components, a vector of constants, and
 * then for each column one of slopes and one of offsets. Each lane sums its components' densities
 * relative to the highest so far. */
kernel void gmm(STAGE) {
    LOCATE(TILE, 1);
    const uint blocks = (setting.s1 + LANES - 1) / LANES;
    global const float16 *terms =
        (global const float16 *)first + (size_t)column * blocks * (2 * in_width + 1);
    global const float *inputs[TILE];
    float16 peaks[TILE];
    float16 sums[TILE];
    EACH_ROW {
        inputs[r] = in + (size_t)min(row + r, rows - 1) * in_width;
        peaks[r] = -MAXFLOAT;
        sums[r] = 0;
    }
    for (uint block = 0; block < blocks; block++) {
        const float16 constants = *terms++;
        float16 distances[TILE] = {0};
        for (uint i = 0; i < in_width; i++, terms += 2)
            EACH_ROW {
                const float16 z = inputs[r][i] * terms[0] + terms[1];
                distances[r] += z * z;
            }
        EACH_ROW {
            const float16 density = constants - distances[r];
            const int16 higher = density > peaks[r];
            const float16 ratio = decayed(-fabs(density - peaks[r]));
            sums[r] = higher ? sums[r] * ratio + 1 : sums[r] + ratio;
            peaks[r] = higher ? density : peaks[r];
        }
    }
    EACH_ROW if (row + r < rows) {
        const float peak = largest(peaks[r]);
        out[(size_t)(row + r) * out_width + column] =
            peak > -MAXFLOAT ? peak + log(sum_of(sums[r] * decayed(peaks[r] - peak))) : -INFINITY;
    }
}

/* Kahan's sum, as on the CPU. A row here is a piece of a window, and the first table has three
 * numbers for each: where it starts, where it ends, and the output row to write, if any. The second
 * has two sets of unfinished sums: the first piece goes on from set s0 if s1 says so, and the last
 * leaves its own in the other. */
kernel void total(STAGE) {
    LOCATE(1, 1);
    const uint3 piece = vload3(row, (global const uint *)first);
    float2 sum = row == 0 && setting.s1 ? vload2(setting.s0 * out_width + column, second) : 0;
    for (uint i = piece.x; i < piece.y; i++) {
        const float term = in[(size_t)i * in_width + column] + sum.y;
        const float grown = sum.x + term;
        sum = (float2)(grown, term - (grown - sum.x));
    }
    if (piece.z != UINT_MAX)
        out[(size_t)piece.z * out_width + column] = sum.x;
    if (row == rows - 1)
        vstore2(sum, (1 - setting.s0) * out_width + column, second);
}

/* In the order of msense_softmax_form. */
enum { SOFTMAX, LOG_SOFTMAX, LOG_SUM_EXP };

kernel void softmax(STAGE) {
    LOCATE(1, out_width);
    const uint group = setting.s1;
    out += (size_t)row * out_width;
    for (uint start = 0; start < in_width; start += group) {
        global const float *x = in + (size_t)row * in_width + start;
        float peak = x[0];
        for (uint i = 1; i < group; i++)
            peak = max(peak, x[i]);
        float sum = 0;
        for (uint i = 0; i < group; i++)
            sum += exp(x[i] - peak);
        if (setting.s2 == LOG_SUM_EXP)
            *out++ = peak + log(sum);
        for (uint i = 0; setting.s2 != LOG_SUM_EXP && i < group; i++)
            *out++ = setting.s2 == SOFTMAX ? exp(x[i] - peak) / sum : x[i] - (peak + log(sum));
    }
}

/* For the stages that turn each number `x` into a formula of it. */
#define ELEMENTWISE(formula)                                                                       \
    LOCATE(1, LANES);                                                                              \
    const size_t at = (size_t)row * out_width + column;                                            \
    const float16 x = load_up_to(in + at, out_width - column);                                     \
    store_up_to(formula, out + at, out_width - column)

kernel void scale(STAGE) {
    ELEMENTWISE((x - load_repeating(first, column, first_size)) *
                load_repeating(second, column, first_size));
}

/* The terms are rows of gains, shifts and, if there is a third, slopes below zero. */
float16 shifted(float16 x, global const float *terms, uint column, uint channels, bool leaky) {
    const float16 y = x * load_repeating(terms, column, channels) +
                      load_repeating(terms + channels, column, channels);
    return leaky ? (y < 0 ? y * load_repeating(terms + 2 * channels, column, channels) : y) : y;
}

kernel void affine(STAGE) {
    ELEMENTWISE(
        activated(setting.s0, shifted(x, first, column, setting.s1, first_size > 2 * setting.s1)));
}

kernel void activate(STAGE) {
    ELEMENTWISE(activated(setting.s0, x));
}
