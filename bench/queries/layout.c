#include "layout.h"

#include "support/random.h"
#include "utility.h"

enum { FIELD_SIDE = 48 };

model masked_piece(const model *whole, size_t piece) {
    const size_t first = whole->primitives * piece / MASKED_PIECES;
    model part = *whole;
    part.triangles += first;
    part.primitives = whole->primitives * (piece + 1) / MASKED_PIECES - first;
    return part;
}

/* Returns the longest side of the model's bounds. */
static double measure_bounds(const model *geometry, vec3 *center) {
    double middle[3];
    double longest = 0;
    for (size_t axis = 0; axis < 3; axis++) {
        double lower = INFINITY;
        double upper = -INFINITY;
        for (size_t i = 0; i < geometry->vertex_count; i++) {
            lower = lesser(lower, geometry->vertices[i][axis]);
            upper = greater(upper, geometry->vertices[i][axis]);
        }
        middle[axis] = (lower + upper) / 2;
        longest = greater(longest, upper - lower);
    }
    *center = vec3_from_doubles(middle);
    return longest;
}

/* Each copy is 1 to 2 wide, and has its center anywhere in its own unit square of the field. */
static void scatter_copies(const model *geometry, const placements *copies) {
    vec3 center;
    const double width = measure_bounds(geometry, &center);
    rng random = {4};
    for (size_t i = 0; i < copies->count; i++) {
        const size_t line = i / FIELD_SIDE;
        const double scale = random_between(&random, 1, 2) / width;
        const double angle = random_between(&random, 0, 2 * M_PI);
        const double x = (double)(i % FIELD_SIDE) + random_between(&random, 0, 1);
        const double z = (double)line + random_between(&random, 0, 1);
        const double place[3] = {x - FIELD_SIDE / 2.0, 0, z - FIELD_SIDE / 2.0};
        const vec3 rows[3] = {{cos(angle), 0, sin(angle)}, {0, 1, 0}, {-sin(angle), 0, cos(angle)}};
        for (size_t j = 0; j < 12; j++) {
            double entries[4];
            vec3_to_doubles(vec3_scale(rows[j / 4], scale), entries);
            entries[3] = place[j / 4] - scale * vec3_dot(rows[j / 4], center);
            copies->matrices[i][j] = (float)entries[j % 4];
        }
    }
}

placements place_copies(layout form, const model *geometry) {
    const size_t count = form == LAYOUT_IDENTITY ? 1 : FIELD_SIDE * FIELD_SIDE;
    const placements copies = {allocate(count, sizeof *copies.matrices), count};
    if (form == LAYOUT_IDENTITY) {
        copies.matrices[0][0] = copies.matrices[0][5] = copies.matrices[0][10] = 1;
    } else {
        scatter_copies(geometry, &copies);
    }
    return copies;
}

view layout_view(layout form, const model *geometry) {
    static const view OVER_FIELD = {.eye = {1, 5, 14},
                                    .at = {0, 0, 6},
                                    .up = {0, 1, 0},
                                    .light = {20, 40, 30},
                                    .fov_degrees = 45};
    return form == LAYOUT_INSTANCES ? OVER_FIELD : geometry->camera;
}
