/* All that lights one picture. */
#ifndef SNELL_RENDER_LIGHTING_H
#define SNELL_RENDER_LIGHTING_H

#include "render/pinhole.h"

typedef struct snl_lighting {
    SNL_LIST(snl_beam) beams;
    rgb sky;     /* what a ray that hits nothing sees */
    rgb ambient; /* the radiance that rough surfaces receive from all sides */

    /* With either of these, what comes from afar depends on the direction. */
    const snl_sky_light *sky_light;
    float studio;      /* the brightness of made-up surroundings, which only reflections show */
    bool own_ambient;  /* `ambient` holds even under a sky's image */
    snl_matrix to_sky; /* turns the stage's directions into the frame of the sky or studio */
} snl_lighting;

static inline bool has_surroundings(const snl_lighting *lighting) {
    return lighting->sky_light || lighting->studio > 0;
}

/* What a ray that hits nothing sees. Its cone is `spread` radians wide, which may be 0. */
rgb snl_radiance_from_afar(const snl_lighting *lighting, vec3 direction, float spread,
                           bool reflected);

/* What a matte surface of this normal receives, as `ambient` is. */
rgb snl_ambient_toward(const snl_lighting *lighting, vec3 normal);

/* What a rough reflection about this direction sees. */
rgb snl_blurred_toward(const snl_lighting *lighting, vec3 direction, float alpha);

/* The world's own lights, or automatic ones for this view if it has none. It must be freed even
 * after a failure. */
snell_status snl_prepare_lighting(const snell_stage *stage, const snl_pinhole *view,
                                  snl_lighting *lighting);

void snl_free_lighting(snl_lighting *lighting);

enum { SNL_AUTOMATIC_LAMPS = 4 };

snell_status snl_choose_lamps(const snell_stage *stage, const snl_pinhole *view,
                              snl_lamp lamps[SNL_AUTOMATIC_LAMPS]);

/* The radiance of a typical white surface in this view under these beams, shadows aside. */
snell_status snl_meter_beams(const snell_stage *stage, const snl_pinhole *view,
                             const snl_lighting *lighting, float *level);

#endif
