/* Directions toward a sky's image, in proportion to its light. */
#include "render/path/lights.h"

#include <stdlib.h>

enum { WIDEST_TABLE = 1024 };

double snl_normalize_rising(float *rising, size_t count) {
    const double total = rising[count];
    for (size_t i = 1; i <= count; i++) {
        rising[i] = (float)(total > 0 ? rising[i] / total : (double)i / (double)count);
    }
    return total;
}

/* Pixels blend with their neighbours, so a cell's density takes in some of theirs. */
static double cell_level(const snl_sky_light *sky, const snl_level *level, size_t column,
                         size_t row) {
    static const float weights[3] = {0.125F, 0.75F, 0.125F};
    rgb sum = rgb_grey(0);
    for (size_t i = 0; i < 9; i++) {
        const size_t below = row + i / 3;
        const size_t y = (size_t)lesser(greater((double)below - 1, 0), level->height - 1);
        const size_t x = (column + i % 3 + level->width - 1) % level->width;
        sum += pyramid_pixel(sky->image, level, x, y) * (weights[i / 3] * weights[i % 3]);
    }
    return lesser(vec3_dot(rgb_widen(sum), rgb_widen(sky->radiance)) / 3, 1e30);
}

snell_status snl_tabulate_sky(const snl_sky_light *sky, snl_sky_table *table, float *power) {
    const snl_level *level = sky->image->levels;
    while (level->width > WIDEST_TABLE || level->height > WIDEST_TABLE) {
        level++;
    }
    const size_t columns = table->columns = level->width;
    const size_t rows = table->rows = level->height;
    table->rising_rows = calloc(rows + 1, sizeof(float));
    table->rising_cells = calloc(rows * (columns + 1), sizeof(float));
    if (!table->rising_rows || !table->rising_cells) {
        return SNL_REFUSE_MEMORY();
    }
    for (size_t row = 0; row < rows; row++) {
        float *cells = table->rising_cells + row * (columns + 1);
        for (size_t column = 0; column < columns; column++) {
            cells[column + 1] = cells[column] + (float)cell_level(sky, level, column, row);
        }
        const double sine = snl_turn_by_degrees(180 * ((double)row + 0.5) / (double)rows).sine;
        table->rising_rows[row + 1] =
            table->rising_rows[row] + (float)(snl_normalize_rising(cells, columns) * sine);
    }
    *power = (float)(snl_normalize_rising(table->rising_rows, rows) * 2 * SNL_PI * SNL_PI /
                     (double)(rows * columns));
    return SNELL_OK;
}

/* Moves an even number to its place from 0 to 1, and multiplies the density by that there. */
static size_t invert(const float *rising, uint32_t count, float *random, float *density) {
    const size_t index = find_interval(rising, count, *random);
    const float chance = rising[index + 1] - rising[index];
    *random = ((float)index + (*random - rising[index]) / chance) / (float)count;
    *density *= chance * (float)count;
    return index;
}

float snl_pick_sky(const snl_sky_table *table, float *u, float *v) {
    float density = 1;
    const size_t row = invert(table->rising_rows, table->rows, v, &density);
    (void)invert(table->rising_cells + row * (table->columns + 1), table->columns, u, &density);
    return density;
}

static size_t step_at(const float *rising, uint32_t count, double place, double *density) {
    const size_t index = (size_t)lesser(greater(place * count, 0), count - 1);
    *density *= (double)(rising[index + 1] - rising[index]) * count;
    return index;
}

rgb snl_find_sky(const snl_lights *lights, const float direction[3], float *density) {
    const snl_sky_table *table = &lights->sky;
    const vec3 turned = matrix_turn(&lights->lighting->to_sky, vec3_from_floats(direction));
    const snl_patch place = snl_sky_patch(turned);
    double found = lights->sky_chance;
    if (found > 0) {
        const size_t row = step_at(table->rising_rows, table->rows, place.v, &found);
        (void)step_at(table->rising_cells + row * (table->columns + 1), table->columns, place.u,
                      &found);
        found /= 2 * SNL_PI * SNL_PI * sqrt(turned.x * turned.x + turned.z * turned.z + 1e-20);
    }
    *density = (float)found;
    return snl_read_sky(lights->lighting->sky_light, &place);
}
