/* The directions of a window that lie in a shade. */
#ifndef SNELL_QUERY_SURFACES_SHADED_H
#define SNELL_QUERY_SURFACES_SHADED_H

#include "query/shade.h"

/* A normal whose largest component is 1 is within 2^-22 of the true one, and its product with a
 * rounded unit vector errs by less than 2^-20 more. */
#define SURELY_INSIDE 0x1p-18F

static uint64_t find_shaded(const snl_shade *shade, const snl_window *window) {
    uint64_t shaded = 0;
    for (int first = 0; first < SNL_WINDOW; first += LANES) {
        vfloat least = splat(1);
        for (int plane = 0; plane < 3; plane++) {
            const float *normal = shade->normals[plane];
            least = vmin(least, load(window->axes[0] + first) * normal[0] +
                                    load(window->axes[1] + first) * normal[1] +
                                    load(window->axes[2] + first) * normal[2]);
        }
        shaded |= (uint64_t)mask_bits(less(splat(SURELY_INSIDE), least)) << first;
    }
    return shaded;
}

#endif
