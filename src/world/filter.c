/* The mean of an image over a patch: a row of trilinear probes along the patch's longer side. */
#include "world/image.h"

enum { MOST_PROBES = 8 };

/* floor is a call on the baseline instruction set. Far beyond any texture, and NaN, it gives 0. */
static inline int64_t whole_below(double value) {
    const int64_t whole = fabs(value) < 0x1p52 ? (int64_t)value : 0;
    return whole - ((double)whole > value);
}

static inline size_t wrap(int64_t index, int64_t side, snell_wrap mode) {
    if (index >= 0 && index < side) {
        return (size_t)index;
    }
    if (mode == SNELL_WRAP_CLAMP) {
        return index < 0 ? 0 : (size_t)side - 1;
    }
    const int64_t period = mode == SNELL_WRAP_MIRROR ? 2 * side : side;
    index %= period;
    index += index < 0 ? period : 0;
    return (size_t)(index < side ? index : period - 1 - index);
}

static quad nearest(const snl_pyramid *pyramid, const snell_wrap modes[2], double u, double v) {
    const snl_level *level = pyramid->levels;
    return pyramid_pixel(pyramid, level,
                         wrap(whole_below(u * level->width), level->width, modes[0]),
                         wrap(whole_below(v * level->height), level->height, modes[1]));
}

static quad bilinear(const snl_pyramid *pyramid, unsigned rank, const snell_wrap modes[2], double u,
                     double v) {
    const snl_level *level = &pyramid->levels[rank];
    const double x = u * level->width - 0.5;
    const double y = v * level->height - 0.5;
    const int64_t left = whole_below(x);
    const int64_t top = whole_below(y);
    const size_t first = wrap(left, level->width, modes[0]);
    const size_t second = wrap(left + 1, level->width, modes[0]);
    quad rows[2];
    for (int i = 0; i < 2; i++) {
        const size_t row = wrap(top + i, level->height, modes[1]);
        const quad start = pyramid_pixel(pyramid, level, first, row);
        rows[i] = start + (pyramid_pixel(pyramid, level, second, row) - start) *
                              clamp_to_unit(x - (double)left);
    }
    return rows[0] + (rows[1] - rows[0]) * clamp_to_unit(y - (double)top);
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
        return texture->flags & SNELL_TEXTURE_NEAREST
                   ? nearest(pyramid, texture->wrap, patch->u, patch->v)
                   : bilinear(pyramid, 0, texture->wrap, patch->u, patch->v);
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
