/* The mean of an image over a patch: a row of trilinear probes along the patch's longer side. */
#include "world/image.h"

enum { MOST_PROBES = 8 };

/* A place along an image is held in pixels, with this many bits after the point. */
enum { FRACTION_BITS = 22, WHOLE_PIXEL = 1 << FRACTION_BITS };

/* Far beyond any texture, and for a NaN, it gives 0. */
SNL_INLINE int64_t fixed_place(double share, uint32_t side) {
    const double place = share * ((double)side * WHOLE_PIXEL);
    return fabs(place) < 0x1p62 ? (int64_t)place : 0;
}

SNL_INLINE size_t wrap(int64_t index, int64_t side, snell_wrap mode) {
    if (mode == SNELL_WRAP_REPEAT && !(side & (side - 1))) {
        return (size_t)(index & (side - 1));
    }
    if (index >= 0 && index < side) {
        return (size_t)index;
    }
    if (mode == SNELL_WRAP_CLAMP) {
        return index < 0 ? 0 : (size_t)side - 1;
    }
    const int64_t period = mode == SNELL_WRAP_MIRROR ? 2 * side : side;
    index %= period; /* NOLINT(clang-analyzer-core.DivideZero): no image is empty */
    index += index < 0 ? period : 0;
    return (size_t)(index < side ? index : period - 1 - index);
}

static quad nearest(const snl_pyramid *pyramid, const snell_wrap modes[2], double u, double v) {
    const snl_level *level = pyramid->levels;
    return pyramid_pixel(
        pyramid, level, wrap(fixed_place(u, level->width) >> FRACTION_BITS, level->width, modes[0]),
        wrap(fixed_place(v, level->height) >> FRACTION_BITS, level->height, modes[1]));
}

SNL_INLINE quad bilinear(const snl_pyramid *pyramid, unsigned rank, const snell_wrap modes[2],
                         double u, double v) {
    const snl_level *level = &pyramid->levels[rank];
    const int64_t x = fixed_place(u, level->width) - WHOLE_PIXEL / 2;
    const int64_t y = fixed_place(v, level->height) - WHOLE_PIXEL / 2;
    const float across = (float)(x & (WHOLE_PIXEL - 1)) / WHOLE_PIXEL;
    const float down = (float)(y & (WHOLE_PIXEL - 1)) / WHOLE_PIXEL;
    const size_t first = wrap(x >> FRACTION_BITS, level->width, modes[0]);
    const size_t second = wrap((x >> FRACTION_BITS) + 1, level->width, modes[0]);
    quad rows[2];
#pragma GCC unroll 2
    for (int i = 0; i < 2; i++) {
        const size_t row = wrap((y >> FRACTION_BITS) + i, level->height, modes[1]);
        const quad start = pyramid_pixel(pyramid, level, first, row);
        rows[i] = start + (pyramid_pixel(pyramid, level, second, row) - start) * across;
    }
    return rows[0] + (rows[1] - rows[0]) * down;
}

quad snl_read_image(const snl_pyramid *pyramid, const snell_texture *texture, double u, double v) {
    return texture->flags & SNELL_TEXTURE_NEAREST ? nearest(pyramid, texture->wrap, u, v)
                                                  : bilinear(pyramid, 0, texture->wrap, u, v);
}

quad snl_filter_image(const snl_pyramid *pyramid, const snell_texture *texture,
                      const snl_patch *patch) {
    double lengths[2]; /* in pixels */
    for (int i = 0; i < 2; i++) {
        const double x = (double)patch->spans[i][0] * pyramid->levels[0].width;
        const double y = (double)patch->spans[i][1] * pyramid->levels[0].height;
        lengths[i] = lesser(sqrt(x * x + y * y), 0x1p20);
    }
    const int longer = lengths[1] > lengths[0];
    if (lengths[longer] <= 1) {
        return snl_read_image(pyramid, texture, patch->u, patch->v);
    }
    const int probes =
        (int)lesser(lengths[longer] / greater(lengths[!longer], 1) + 0.8, MOST_PROBES);
    /* A float's exponent and fraction serve as the level and the way to the next. */
    const float width = (float)greater(greater(lengths[longer] / probes, lengths[!longer]), 1);
    unsigned rank = (bits_of_float(&width) >> 23) - 127;
    float onward = (float)(bits_of_float(&width) & 0x7fffff) * 0x1p-23F;
    if (rank + 1 >= pyramid->count) {
        rank = pyramid->count - 1;
        onward = 0;
    }
    quad sum = {0};
    for (int i = 0; i < probes; i++) {
        const double along = (i + 0.5) / probes - 0.5;
        const double u = patch->u + along * patch->spans[longer][0];
        const double v = patch->v + along * patch->spans[longer][1];
        const quad fine = bilinear(pyramid, rank, texture->wrap, u, v);
        sum += onward > 0
                   ? fine + (bilinear(pyramid, rank + 1, texture->wrap, u, v) - fine) * onward
                   : fine;
    }
    return sum / (float)probes;
}
