/* Paths from the camera, through one square of a picture. */
#ifndef SNELL_RENDER_PATH_PIXELS_H
#define SNELL_RENDER_PATH_PIXELS_H

#include "render/path/tracer.h"

enum { SNL_PATH_TILE_SIDE = 16, SNL_PATH_TILE_PIXELS = SNL_PATH_TILE_SIDE * SNL_PATH_TILE_SIDE };

/* The square may reach past the picture's right and lower edges. */
typedef struct snl_square {
    uint32_t width, height; /* of the picture */
    uint32_t left, top;
} snl_square;

/* Adds the samples from `*done` up to `goal` to the square's sums, which run row by row. `*done`
 * always tells how many the sums hold, even after a failure. */
snell_status snl_sample_square(snl_tracer *tracer, snl_square square, uint64_t *done, uint32_t goal,
                               double sums[][4]);

/* The mean colour and normal of what the square's first samples hit, for a denoiser. Each array has
 * three numbers for each pixel of the picture, and starts as zero. */
void snl_guide_square(snl_tracer *tracer, snl_square square, float *albedo, float *normal);

#endif
