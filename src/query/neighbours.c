#include "query/neighbours.h"

#include "scene/scene.h"

enum { CODE_BITS = 21, DIGIT_BITS = 8, DIGITS = 8 };

/* A stable radix sort by an even number of the code's highest digits. */
static void sort_by_code(snl_sorted_place *order, size_t count, unsigned digits) {
    for (unsigned digit = DIGITS - digits; digit < DIGITS; digit++) {
        const snl_sorted_place *from = order + digit % 2 * count;
        snl_sorted_place *to = order + (digit + 1) % 2 * count;
        size_t starts[(1 << DIGIT_BITS) + 1] = {0};
        for (size_t i = 0; i < count; i++) {
            starts[1 + (uint8_t)(from[i].code >> digit * DIGIT_BITS)]++;
        }
        for (size_t value = 1; value < 1 << DIGIT_BITS; value++) {
            starts[value] += starts[value - 1];
        }
        for (size_t i = 0; i < count; i++) {
            to[starts[(uint8_t)(from[i].code >> digit * DIGIT_BITS)]++] = from[i];
        }
    }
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
    /* The order of directions decides the bits of a sum. That of points decides only the speed. */
    sort_by_code(order, count, are_directions ? DIGITS : DIGITS / 2);
}
