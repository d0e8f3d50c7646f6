#include "render/copies.h"

#include <stdlib.h>

/* Looking at every triangle would slow every build. One in SAMPLE_SPACING is enough to notice a
 * few hundred copies. */
enum { SAMPLE_SPACING = 32, TELLING_COPIES = 3, LEAST_TRIANGLES = 256 };

#define GOLDEN_BITS UINT64_C(0x9e3779b97f4a7c15)

/* An open hash table of triangles, by their corners' bits. */
typedef struct census {
    const float *vertices;
    const snl_triple *triangles;
    struct entry {
        uint32_t triangle, copies;
    } * entries;
    unsigned bits;
} census;

static const float *corner_of(const census *table, size_t triangle, int corner) {
    return table->vertices + (size_t)3 * table->triangles[triangle].at[corner];
}

static bool are_copies(const census *table, size_t a, size_t b) {
    for (int i = 0; i < 9; i++) {
        if (bits_of_float(corner_of(table, a, i / 3) + i % 3) !=
            bits_of_float(corner_of(table, b, i / 3) + i % 3)) {
            return false;
        }
    }
    return true;
}

/* Those without area are left for the builder, which drops and counts them. */
static bool surely_has_area(const census *table, size_t triangle) {
    vec3 corners[3];
    for (int i = 0; i < 3; i++) {
        corners[i] = vec3_from_floats(corner_of(table, triangle, i));
    }
    double size = greater(vec3_max_norm(vec3_sub(corners[1], corners[0])),
                          vec3_max_norm(vec3_sub(corners[2], corners[0])));
    return vec3_length(triangle_cross(corners)) > 0x1p-48 * size * size;
}

/* Returns how many copies of it have been counted, itself included. */
static uint32_t count_triangle(census *table, size_t triangle) {
    if (!surely_has_area(table, triangle)) {
        return 1;
    }
    uint64_t hash = 0;
    for (int i = 0; i < 9; i++) {
        hash = (hash ^ hash >> 32 ^ bits_of_float(corner_of(table, triangle, i / 3) + i % 3)) *
               GOLDEN_BITS;
    }
    size_t place = hash >> (64 - table->bits);
    while (table->entries[place].copies &&
           !are_copies(table, table->entries[place].triangle, triangle)) {
        place = (place + 1) & (((size_t)1 << table->bits) - 1);
    }
    table->entries[place].triangle = (uint32_t)triangle;
    return ++table->entries[place].copies;
}

static bool start_census(census *table, size_t count) {
    table->bits = 1;
    while ((size_t)1 << table->bits < 2 * count) {
        table->bits++;
    }
    table->entries = calloc((size_t)1 << table->bits, sizeof *table->entries);
    return table->entries;
}

snell_status snl_drop_copies(const float *vertices, const snl_triple *triangles, size_t *count,
                             uint32_t **kept) {
    *kept = NULL;
    if (*count < LEAST_TRIANGLES) {
        return SNELL_OK;
    }
    census table = {.vertices = vertices, .triangles = triangles};
    const size_t samples = *count / SAMPLE_SPACING;
    if (!start_census(&table, samples)) {
        return SNL_REFUSE_MEMORY();
    }
    bool repeats = false;
    for (size_t i = 0; i < samples && !repeats; i++) {
        /* At uneven steps, so that copies at even ones are not all missed. */
        size_t triangle = i * SAMPLE_SPACING + ((i * GOLDEN_BITS >> 32) * SAMPLE_SPACING >> 32);
        repeats = count_triangle(&table, triangle) == TELLING_COPIES;
    }
    free(table.entries);
    if (!repeats) {
        return SNELL_OK;
    }
    uint32_t *firsts = start_census(&table, *count) ? malloc(*count * sizeof *firsts) : NULL;
    size_t found = 0;
    for (size_t i = 0; firsts && i < *count; i++) {
        firsts[found] = (uint32_t)i;
        found += count_triangle(&table, i) == 1;
    }
    free(table.entries);
    if (!firsts) {
        return SNL_REFUSE_MEMORY();
    }
    *kept = firsts;
    *count = found;
    return SNELL_OK;
}
