/* A sky that is an image: as rays see it, as it lights rough surfaces, and as paths sample it. A
 * place in the image is given by u and v, from 0 to 1. */
#ifndef SNELL_RENDER_LIGHT_SKY_H
#define SNELL_RENDER_LIGHT_SKY_H

#include "world/world.h"

enum { SNL_SKY_COLUMNS = 64, SNL_SKY_ROWS = 32, SNL_SKY_BLURS = 5, SNL_MOST_SUNS = 4 };

/* Directions are unit vectors in the sky's own frame, where y is up and the image's middle is +x.
 */
typedef struct snl_sky_image {
    const snl_pyramid *pyramid;
    rgb radiance;
    /* The brightest spots are taken out of the blurred skies, to cast sharp shadows. */
    size_t sun_count;
    struct {
        vec3 direction, irradiance;
    } suns[SNL_MOST_SUNS];
    /* Blur i is the mean under a lobe of cos^(4^i). The first is the irradiance over pi. */
    quad blurs[SNL_SKY_BLURS][SNL_SKY_ROWS][SNL_SKY_COLUMNS];
} snl_sky_image;

/* For the world's sky, which has an image. The caller frees it. */
snell_status snl_prepare_sky_image(const snell_world *world, snl_sky_image **sky);

/* The mean over a cone that is `spread` radians wide, which may be 0. */
rgb snl_read_sky(const snl_sky_image *sky, float u, float v, float spread);

/* As a GGX lobe of this alpha reflects it, without the suns. With 1, it is as a matte surface does.
 */
rgb snl_read_blurred_sky(const snl_sky_image *sky, float u, float v, float alpha);

/* A pdf over the image that is constant in each cell of a grid. */
typedef struct snl_sky_distribution {
    uint32_t columns, rows;
    float *row_cdf;   /* rows + 1 sums, from 0 to 1 */
    float *cell_cdfs; /* columns + 1 for each row */
} snl_sky_distribution;

/* Also gives the integral of the sky's radiance, in `power`. */
snell_status snl_tabulate_sky(const snl_sky_image *sky, snl_sky_distribution *table, float *power);

enum { SNL_MOST_SKY_SAMPLES = 16 };

/* Turns each pair of uniform numbers into a place in the image. */
void snl_sample_sky(const snl_sky_distribution *table, float *u, float *v, size_t count);

/* By the image's area, and not by solid angle. */
float snl_sky_pdf(const snl_sky_distribution *table, float u, float v);

/* Turns `count` + 1 sums that rise from 0 into ones that end at 1, and returns their total. */
double snl_normalize_cdf(float *cdf, size_t count);

/* The i for which cdf[i] <= random < cdf[i + 1]. */
static inline size_t find_interval(const float *cdf, size_t count, float random) {
    size_t first = 0;
    while (count > 1) {
        const size_t half = count / 2;
        first += cdf[first + half] <= random ? half : 0;
        count -= half;
    }
    return first;
}

#endif
