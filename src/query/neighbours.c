#include "query/neighbours.h"

#include "scene/scene.h"

#include <stdlib.h>

enum { CODE_BITS = 21 };

static int by_code(const void *first, const void *second) {
    const snl_sorted_place *a = first;
    const snl_sorted_place *b = second;
    return a->code != b->code ? (a->code > b->code) - (a->code < b->code)
                              : (a->place > b->place) - (a->place < b->place);
}

/* Puts two zeros after each bit. */
static uint64_t spread_bits(uint64_t bits) {
    bits = (bits | bits << 32) & 0x1f00000000ffffU;
    bits = (bits | bits << 16) & 0x1f0000ff0000ffU;
    bits = (bits | bits << 8) & 0x100f00f00f00f00fU;
    bits = (bits | bits << 4) & 0x10c30c30c30c30c3U;
    return (bits | bits << 2) & 0x1249249249249249U;
}

void snl_sort_vectors(const double *vectors, size_t count, bool are_directions,
                      snl_sorted_place *order) {
    double lower[3] = {-1, -1, -1};
    double size = 2;
    if (!are_directions) {
        snl_contents bounds = {.lower = {INFINITY, INFINITY, INFINITY},
                               .upper = {-INFINITY, -INFINITY, -INFINITY}};
        for (const double *point = vectors; point < vectors + 3 * count; point += 3) {
            if (point_in_range(point)) {
                widen_contents(&bounds, point, point);
            }
        }
        memcpy(lower, bounds.lower, sizeof lower);
        size = vec3_max_norm(vec3_sub(vec3_from_doubles(bounds.upper), vec3_from_doubles(lower)));
    }
    for (size_t i = 0; i < count; i++) {
        double at[3];
        const vec3 given = vec3_from_doubles(vectors + 3 * i);
        vec3_to_doubles(are_directions ? unit_vector(given) : given, at);
        order[i] = (snl_sorted_place){0, i};
        for (int axis = 0; axis < 3; axis++) {
            const double share = lesser(greater((at[axis] - lower[axis]) / size, 0), 1);
            order[i].code |= spread_bits((uint64_t)(share * ((1 << CODE_BITS) - 1))) << axis;
        }
    }
    qsort(order, count, sizeof *order, by_code);
}
