/* Convolution in tiles: a few output pixels at a time, with a padded copy of the input under them.
 * So the memory beyond a layer's input and output is small, and stays in cache. */
#ifndef MSENSE_CLASSIFIERS_NETWORK_TILES_H
#define MSENSE_CLASSIFIERS_NETWORK_TILES_H

#include "classifiers/network/layers.h"

/* Whether a table holds a geometry that is safe to use on an input of `count` numbers. */
const char *msense_check_geometry(const msense_stage *stage, size_t slot, size_t count);

static inline uint64_t msense_pixel_count(const msense_geometry *g) {
    return (uint64_t)msense_axis_outputs(&g->height) * msense_axis_outputs(&g->width);
}

typedef struct msense_conv {
    const msense_geometry *geometry;
    size_t groups;
    size_t filters;
    size_t depth;                 /* the inputs of one filter */
    msense_activation activation; /* of a float one, applied while each tile is in cache */
} msense_conv;

/* Checks what float and int8 convolutions share, apart from the sizes of their weights. */
const char *msense_check_conv(const msense_stage *stage, size_t count);
msense_conv msense_conv_of(const msense_stage *stage);

/* The same for a float convolution or a dense layer, which gets a geometry of one pixel. */
msense_conv msense_conv_like(const msense_stage *stage, msense_geometry *geometry);

/* Writes the weights of either as msense_add_conv takes them. */
void msense_read_filters(const msense_stage *stage, float *out);

/* Sets what they share, and requires weights and a bias to match. */
msense_status msense_set_conv(msense_builder *builder, msense_stage *stage,
                              const msense_geometry *geometry, size_t groups, msense_matrix weights,
                              msense_matrix bias, msense_error *error);

static inline bool msense_is_depthwise(const msense_conv *conv) {
    return conv->groups > 1 && conv->groups == conv->geometry->channels &&
           conv->groups == conv->filters;
}

/* Whether the input already is the matrix of patches. */
bool msense_is_pointwise(const msense_conv *conv);

typedef struct msense_tiling {
    msense_tile tile;
    size_t pixel;  /* the tile's first, counted along the output */
    size_t pixels; /* in the tile */
    size_t most_lines;
    size_t most_columns;
} msense_tiling;

/* The largest tile, before the first. Its input is for the caller to set. */
msense_tiling msense_tiling_for(const msense_geometry *geometry, size_t lanes);

/* The pixels of its input. */
uint64_t msense_tile_inputs(const msense_tile *tile);

/* The scratch of a float convolution starts with this much for the tile, and then has its patches
 * or their starts. */
static inline uint64_t msense_tile_floats(const msense_tile *tile) {
    return msense_round_up(
        msense_tile_inputs(tile) * tile->geometry->channels + MSENSE_TILE_SLACK / 4, 16);
}

/* Moves on to the next tile; after the last, returns false and is ready for another image. */
bool msense_next_tile(msense_tiling *tiling);

/* The part of one line of a tile's input that is not padding, in numbers. */
typedef struct msense_overlap {
    size_t in_tile;
    size_t in_image;
    size_t count;
} msense_overlap;

msense_overlap msense_overlap_at(const msense_tiling *tiling, size_t line);

/* Copies the tile's input from an image of `size`-byte numbers, and pads it with that byte. */
void msense_fill_tile(const msense_tiling *tiling, const void *image, size_t size, uint8_t padding);

static inline msense_patching msense_patching_for(const msense_conv *conv, size_t group,
                                                  size_t size) {
    const size_t pixel = conv->geometry->channels * size;
    return (msense_patching){pixel, group * (pixel / conv->groups), pixel / conv->groups,
                             (conv->depth / conv->geometry->height.kernel * size + 3) / 4 * 4};
}

/* Whether each row of the kernel covers neighbouring numbers, so that patches need no copy. */
static inline bool msense_has_spans(const msense_conv *conv) {
    return conv->groups == 1 && conv->geometry->width.dilation == 1;
}

/* Those spans in a tile, given their length. `starts` gets a number for each pixel. */
msense_spans msense_spans_in(const msense_tile *tile, size_t length, uint32_t *starts);

/* With room for a tile's `patches`, or only for where they start. */
uint64_t msense_convolve_scratch(const msense_conv *conv, size_t lanes, bool patches);

/* The float convolution. Group g's weights start `group_stride` x g floats
 * after those of group 0; depthwise weights are taps x channels. */
void msense_convolve(const msense_kernels *kernels, const msense_conv *conv, msense_right weights,
                     size_t group_stride, const float *bias, msense_matrix images, float *out,
                     void *scratch);

/* For a convolution of one group whose product is another: gives `visit` the inputs of some pixels
 * as rows, and the place for their outputs. The scratch needs room for patches. */
typedef void msense_patch_visitor(const void *user, msense_matrix patches, float *out);
void msense_visit_patches(const msense_kernels *kernels, const msense_conv *conv,
                          msense_matrix images, float *out, void *scratch,
                          msense_patch_visitor *visit, const void *user);

#endif
