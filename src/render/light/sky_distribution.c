/* Directions toward a sky's image, in proportion to its light. */
#include "render/light/sky.h"
#include "world/elementary.h"

#include <stdlib.h>

enum { WIDEST_TABLE = 1024 };

double snl_normalize_cdf(float *cdf, size_t count) {
    const double total = cdf[count];
    for (size_t i = 1; i <= count; i++) {
        cdf[i] = (float)(total > 0 ? cdf[i] / total : (double)i / (double)count);
    }
    return total;
}

/* Pixels blend with their neighbours, so a cell's pdf takes in some of theirs. */
static double cell_level(const snl_sky_image *sky, const snl_level *level, size_t column,
                         size_t row) {
    static const float weights[3] = {0.125F, 0.75F, 0.125F};
    rgb sum = rgb_grey(0);
    for (size_t i = 0; i < 9; i++) {
        const size_t below = row + i / 3;
        const size_t y = (size_t)lesser(greater((double)below - 1, 0), level->height - 1);
        const size_t x = (column + i % 3 + level->width - 1) % level->width;
        sum += pyramid_pixel(sky->pyramid, level, x, y) * (weights[i / 3] * weights[i % 3]);
    }
    return lesser(vec3_dot(rgb_widen(sum), rgb_widen(sky->radiance)) / 3, 1e30);
}

snell_status snl_tabulate_sky(const snl_sky_image *sky, snl_sky_distribution *table, float *power) {
    const snl_level *level = sky->pyramid->levels;
    while (level->width > WIDEST_TABLE || level->height > WIDEST_TABLE) {
        level++;
    }
    const size_t columns = table->columns = level->width;
    const size_t rows = table->rows = level->height;
    table->row_cdf = calloc(rows + 1, sizeof(float));
    table->cell_cdfs = calloc(rows * (columns + 1), sizeof(float));
    if (!table->row_cdf || !table->cell_cdfs) {
        return SNL_REFUSE_MEMORY();
    }
    for (size_t row = 0; row < rows; row++) {
        float *cells = table->cell_cdfs + row * (columns + 1);
        for (size_t column = 0; column < columns; column++) {
            cells[column + 1] = cells[column] + (float)cell_level(sky, level, column, row);
        }
        const double sine = snl_turn_by_degrees(180 * ((double)row + 0.5) / (double)rows).sine;
        table->row_cdf[row + 1] =
            table->row_cdf[row] + (float)(snl_normalize_cdf(cells, columns) * sine);
    }
    *power = (float)(snl_normalize_cdf(table->row_cdf, rows) * 2 * SNL_PI * SNL_PI /
                     (double)(rows * columns));
    return SNELL_OK;
}

/* Moves each uniform number to its place from 0 to 1, by its own cdf, and leaves that pointing at
 * the interval. The searches go side by side, so that their waits for memory overlap. */
static void invert(const float *cdfs[], size_t length, float *randoms, size_t count) {
    const float *starts[SNL_MOST_SKY_SAMPLES];
    memcpy((void *)starts, (const void *)cdfs, count * sizeof *cdfs);
    for (size_t left = length; left > 1; left -= left / 2) {
        for (size_t i = 0; i < count; i++) {
            cdfs[i] += (size_t)(cdfs[i][left / 2] <= randoms[i]) * (left / 2);
        }
    }
    for (size_t i = 0; i < count; i++) {
        const float within = (randoms[i] - cdfs[i][0]) / (cdfs[i][1] - cdfs[i][0]);
        randoms[i] = ((float)(cdfs[i] - starts[i]) + within) / (float)length;
    }
}

void snl_sample_sky(const snl_sky_distribution *table, float *u, float *v, size_t count) {
    const float *cdfs[SNL_MOST_SKY_SAMPLES];
    for (size_t i = 0; i < count; i++) {
        cdfs[i] = table->row_cdf;
    }
    invert(cdfs, table->rows, v, count);
    for (size_t i = 0; i < count; i++) {
        cdfs[i] = table->cell_cdfs + (cdfs[i] - table->row_cdf) * (table->columns + 1);
    }
    invert(cdfs, table->columns, u, count);
}

float snl_sky_pdf(const snl_sky_distribution *table, float u, float v) {
    const size_t row = (size_t)lesser(greater((double)v * table->rows, 0), table->rows - 1);
    const size_t column =
        (size_t)lesser(greater((double)u * table->columns, 0), table->columns - 1);
    const float *cell = table->cell_cdfs + row * (table->columns + 1) + column;
    return (table->row_cdf[row + 1] - table->row_cdf[row]) * (float)table->rows *
           (cell[1] - cell[0]) * (float)table->columns;
}
