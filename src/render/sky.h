/* A sky that is an image: as rays see it, and as it lights rough surfaces. */
#ifndef SNELL_RENDER_SKY_H
#define SNELL_RENDER_SKY_H

#include "world/world.h"

enum { SNL_SKY_COLUMNS = 64, SNL_SKY_ROWS = 32, SNL_SKY_BLURS = 5, SNL_MOST_SUNS = 4 };

/* Directions are unit vectors in the sky's own frame, where y is up and the image's middle is +x.
 */
typedef struct snl_sky_light {
    const snl_pyramid *image;
    rgb radiance;
    /* The brightest spots are taken out of the blurred skies, to cast shadows. */
    size_t sun_count;
    struct {
        vec3 direction, irradiance;
    } suns[SNL_MOST_SUNS];
    /* Blur i is the mean under a lobe of cos^(4^i). The first is the irradiance over pi. */
    quad blurs[SNL_SKY_BLURS][SNL_SKY_ROWS][SNL_SKY_COLUMNS];
} snl_sky_light;

/* For the world's sky, which has an image. The caller frees it. */
snell_status snl_prepare_sky_light(const snell_world *world, snl_sky_light **light);

/* The mean over a cone that is `spread` radians wide, which may be 0. */
rgb snl_sky_radiance(const snl_sky_light *light, vec3 direction, float spread);

/* As a GGX lobe of this alpha reflects it, without the suns. With 1, it is as a matte surface does.
 */
rgb snl_blurred_sky(const snl_sky_light *light, vec3 direction, float alpha);

/* The place in the image, with u and v from 0 to 1, and the radiance there. */
snl_patch snl_sky_patch(vec3 direction);
rgb snl_read_sky(const snl_sky_light *light, const snl_patch *patch);

#endif
