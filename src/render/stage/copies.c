#include "render/stage/copies.h"

#include "render/wavefront/random.h"
#include "world/table.h"

#include <stdlib.h>

/* Looking at every triangle would slow every build. One in SAMPLE_SPACING is enough to notice a
 * few hundred copies. */
enum { SAMPLE_SPACING = 64, TELLING_COPIES = 3 };

/* Counts one more copy of a triangle, by its corners' bits, and gives the number so far. */
static snell_status count_triangle(snl_table *table, const snl_shape_set *set, size_t primitive,
                                   size_t *copies) {
    vec3 corners[3];
    (void)mesh_corners(set->mesh, set_member(set, primitive), corners);
    const double size = greater(vec3_max_norm(vec3_sub(corners[1], corners[0])),
                                vec3_max_norm(vec3_sub(corners[2], corners[0])));
    *copies = 1;
    /* Those without area are left for the builder, which drops and counts them. */
    if (vec3_length(triangle_cross(corners)) > 0x1p-48 * size * size) {
        snl_table_entry *entry = NULL;
        SNL_REQUIRE(snl_table_add(table, corners, sizeof corners, 0, &entry));
        *copies = ++entry->value;
    }
    return SNELL_OK;
}

static snell_status keep_first_copies(snl_table *table, snl_shape_set *set) {
    size_t copies = 0;
    for (size_t i = 0; i < set->count / SAMPLE_SPACING && copies < TELLING_COPIES; i++) {
        /* At uneven steps, so that copies at even ones are not all missed. */
        const size_t primitive = i * SAMPLE_SPACING + mix_bits(i) % SAMPLE_SPACING;
        SNL_REQUIRE(count_triangle(table, set, primitive, &copies));
    }
    if (copies < TELLING_COPIES) {
        return SNELL_OK;
    }
    snl_free_table(table);
    const snl_shape_set all = *set;
    set->members = all.members ? all.members : malloc(all.count * sizeof *set->members);
    SNL_REQUIRE(set->members ? SNELL_OK : SNL_REFUSE_MEMORY());
    set->count = 0;
    for (size_t i = 0; i < all.count; i++) {
        SNL_REQUIRE(count_triangle(table, &all, i, &copies));
        set->members[set->count] = set_member(&all, i);
        set->count += copies == 1;
    }
    return SNELL_OK;
}

snell_status snl_drop_copies(snl_shape_set *set) {
    snl_table table = {0};
    const snell_status status = keep_first_copies(&table, set);
    snl_free_table(&table);
    return status;
}
