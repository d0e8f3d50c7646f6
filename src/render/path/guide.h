/* Path guiding. Most of the noise in a room comes from the few bounces that find a brightly lit
 * spot, such as the ceiling above a lamp or the sun's patch on the floor. A short trial render
 * finds those spots, and diffuse bounces are then aimed at them more often, as in focal path
 * guiding (Rath et al. 2023). Each sample is weighted by its true pdf, so a poor guide adds noise
 * and no bias. */
#ifndef SNELL_RENDER_PATH_GUIDE_H
#define SNELL_RENDER_PATH_GUIDE_H

#include "render/wavefront/wavefront.h"

enum { SNL_MOST_SPOTS = 8 };

/* A ball, in the stage's unit. */
typedef struct snl_bright_spot {
    quad center;
    float radius_square;
    /* Times a cosine and over a squared distance, it is the spot's light over all other light. */
    float strength;
} snl_bright_spot;

typedef struct snl_path_guide {
    snl_bright_spot spots[SNL_MOST_SPOTS];
    size_t count;
    float bounced_light; /* that a path finds on average; 0: unknown */
} snl_path_guide;

/* The renderer must have all else that paths need. The guide depends on its camera and light, and
 * not on its samples or seed. */
snell_status snl_train_guide(const snl_renderer *renderer, snl_path_guide *guide);

#endif
