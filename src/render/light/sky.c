#include "render/light/sky.h"

#include "world/elementary.h"

#include <stdlib.h>

enum { CELLS = SNL_SKY_COLUMNS * SNL_SKY_ROWS, WIDEST_SUMMED = 1024 };

/* What is this many times as bright as the mean counts as a lamp. */
#define GLARE 12.0
/* A sun gathers the glare within 25 degrees, and needs a fiftieth of the sky's light. */
#define SUN_COSINE 0.906
#define LEAST_SUN 0.02

static const snell_texture around = {.wrap = {SNELL_WRAP_REPEAT, SNELL_WRAP_CLAMP}};

static vec3 sky_direction(double u, double v) {
    const snl_turn longitude = snl_turn_by_degrees(360 * (u - 0.5));
    const snl_turn from_top = snl_turn_by_degrees(180 * v);
    return (vec3){from_top.sine * longitude.cosine, from_top.cosine,
                  from_top.sine * longitude.sine};
}

rgb snl_read_sky(const snl_sky_image *sky, float u, float v, float spread) {
    const snl_patch patch = {
        u, v, {{spread / (float)(2 * SNL_PI), 0}, {0, spread / (float)SNL_PI}}};
    const rgb pixel = spread > 0 ? snl_filter_image(sky->pyramid, &around, &patch)
                                 : snl_read_image(sky->pyramid, &around, u, v);
    return quad_min(pixel * sky->radiance, quad_splat(1e30F));
}

static rgb read_blur(const snl_sky_image *sky, int blur, const snl_patch *patch) {
    snl_pyramid flat; /* of floats and one level, so the rest is not read */
    flat.levels[0] = (snl_level){(void *)sky->blurs[blur], SNL_SKY_COLUMNS, SNL_SKY_ROWS};
    flat.count = 1;
    flat.floats = true;
    return snl_filter_image(&flat, &around, patch);
}

rgb snl_read_blurred_sky(const snl_sky_image *sky, float u, float v, float alpha) {
    /* About the mirror direction, GGX is nearly cos^n with n = 1 / (2 alpha^2). */
    float alpha_of_blur = 0.7071F;
    int blur = 0;
    for (; blur + 1 < SNL_SKY_BLURS && alpha < alpha_of_blur; blur++) {
        alpha_of_blur /= 2;
    }
    const snl_patch patch = {.u = u, .v = v};
    const rgb sharper = read_blur(sky, blur, &patch);
    const float toward_softer = clamp_to_unit(alpha / alpha_of_blur - 1);
    return blur ? sharper + (read_blur(sky, blur - 1, &patch) - sharper) * toward_softer : sharper;
}

/* Each sum is of radiance times solid angle. */
typedef struct sky_cell {
    vec3 direction;
    double solid_angle;
    vec3 mild, glare;
    vec3 toward_glare; /* the sum of its directions, by luminance */
} sky_cell;

static double luminance(vec3 color) {
    return vec3_dot(color, (vec3){0.2126, 0.7152, 0.0722});
}

/* Adds up the image in cells, with what is brighter than `limit` apart. Returns its mean luminance.
 */
static double sum_cells(const snl_sky_image *sky, double limit, sky_cell *cells) {
    const size_t across =
        (size_t)lesser(greater(floor((double)sky->pyramid->levels[0].width / SNL_SKY_COLUMNS), 1),
                       (double)WIDEST_SUMMED / SNL_SKY_COLUMNS);
    const size_t columns = across * SNL_SKY_COLUMNS;
    const size_t rows = across * SNL_SKY_ROWS;
    double total = 0;
    memset(cells, 0, CELLS * sizeof *cells);
    for (size_t row = 0; row < rows; row++) {
        const double solid_angle =
            (snl_turn_by_degrees(180.0 * (double)row / (double)rows).cosine -
             snl_turn_by_degrees(180.0 * (double)(row + 1) / (double)rows).cosine) *
            2 * SNL_PI / (double)columns;
        for (size_t column = 0; column < columns; column++) {
            const snl_patch patch = {((double)column + 0.5) / (double)columns,
                                     ((double)row + 0.5) / (double)rows,
                                     {{1 / (float)columns, 0}, {0, 1 / (float)rows}}};
            const vec3 radiance = rgb_widen(snl_filter_image(sky->pyramid, &around, &patch));
            const double level = luminance(radiance);
            const double glaring = level > limit ? 1 - limit / level : 0;
            sky_cell *into = &cells[row / across * SNL_SKY_COLUMNS + column / across];
            into->solid_angle += solid_angle;
            into->mild = vec3_along(into->mild, radiance, (1 - glaring) * solid_angle);
            if (glaring > 0) {
                into->glare = vec3_along(into->glare, radiance, glaring * solid_angle);
                into->toward_glare = vec3_along(into->toward_glare, sky_direction(patch.u, patch.v),
                                                level * glaring * solid_angle);
            }
            total += level * solid_angle;
        }
    }
    return total / (4 * SNL_PI);
}

static vec3 tinted(const snl_sky_image *sky, vec3 color) {
    return (vec3){color.x * sky->radiance[RED], color.y * sky->radiance[GREEN],
                  color.z * sky->radiance[BLUE]};
}

static void find_suns(snl_sky_image *sky, sky_cell *cells, double mean) {
    for (int attempt = 0; attempt < SNL_MOST_SUNS; attempt++) {
        const sky_cell *brightest = cells;
        for (const sky_cell *each = cells; each < cells + CELLS; each++) {
            brightest = luminance(each->glare) > luminance(brightest->glare) ? each : brightest;
        }
        vec3 irradiance = {0, 0, 0};
        vec3 direction = {0, 0, 0};
        for (const sky_cell *each = cells; each < cells + CELLS; each++) {
            if (vec3_dot(each->direction, brightest->direction) > SUN_COSINE) {
                irradiance = vec3_add(irradiance, each->glare);
                direction = vec3_add(direction, each->toward_glare);
            }
        }
        if (luminance(irradiance) <= LEAST_SUN * 4 * SNL_PI * mean) {
            return;
        }
        for (sky_cell *each = cells; each < cells + CELLS; each++) {
            if (vec3_dot(each->direction, brightest->direction) > SUN_COSINE) {
                each->glare = each->toward_glare = (vec3){0, 0, 0};
            }
        }
        sky->suns[sky->sun_count].direction = vec3_normalize(direction);
        sky->suns[sky->sun_count++].irradiance = tinted(sky, irradiance);
    }
}

static void blur_cells(snl_sky_image *sky, const sky_cell *cells) {
    struct {
        quad direction, sum; /* and in its fourth lane the solid angle */
    } sources[CELLS];
    for (size_t i = 0; i < CELLS; i++) {
        sources[i].direction = vec3_narrow(cells[i].direction);
        sources[i].sum = vec3_narrow(vec3_add(cells[i].mild, cells[i].glare));
        sources[i].sum[3] = (float)cells[i].solid_angle;
    }
    for (size_t i = 0; i < CELLS; i++) {
        quad sums[SNL_SKY_BLURS] = {0};
        for (size_t j = 0; j < CELLS; j++) {
            float weight = quad_dot(sources[i].direction, sources[j].direction);
            for (int blur = 0; blur < SNL_SKY_BLURS && weight > 1e-6F; blur++) {
                sums[blur] += sources[j].sum * weight;
                weight = weight * weight * (weight * weight);
            }
        }
        for (int blur = 0; blur < SNL_SKY_BLURS; blur++) {
            sky->blurs[blur][i / SNL_SKY_COLUMNS][i % SNL_SKY_COLUMNS] =
                quad_min(sums[blur] / sums[blur][3] * sky->radiance, quad_splat(1e30F));
        }
    }
}

static void aim_cells(sky_cell *cells) {
    for (size_t row = 0; row < SNL_SKY_ROWS; row++) {
        for (size_t column = 0; column < SNL_SKY_COLUMNS; column++) {
            (cells++)->direction = sky_direction(((double)column + 0.5) / SNL_SKY_COLUMNS,
                                                 ((double)row + 0.5) / SNL_SKY_ROWS);
        }
    }
}

snell_status snl_prepare_sky_image(const snell_world *world, snl_sky_image **sky) {
    *sky = calloc(1, sizeof **sky);
    sky_cell *cells = *sky ? malloc(CELLS * sizeof *cells) : NULL;
    if (!cells) {
        return SNL_REFUSE_MEMORY();
    }
    (*sky)->pyramid = image_pyramid(world_image(world, world->sky.image), SNL_SRGB);
    (*sky)->radiance = rgb_from_floats(world->sky.radiance);
    const double mean = sum_cells(*sky, INFINITY, cells);
    (void)sum_cells(*sky, GLARE * mean, cells);
    aim_cells(cells);
    find_suns(*sky, cells, mean);
    blur_cells(*sky, cells);
    free(cells);
    return SNELL_OK;
}
