/* All that lights one picture. */
#ifndef SNELL_RENDER_LIGHTING_H
#define SNELL_RENDER_LIGHTING_H

#include "render/pinhole.h"

typedef struct snl_lighting {
    SNL_LIST(snl_beam) beams;
    rgb sky;     /* what a ray that hits nothing sees */
    rgb ambient; /* the radiance that rough surfaces receive from all sides */
} snl_lighting;

/* The world's own lights, or automatic ones for this view if it has none. It must be freed even
 * after a failure. */
snell_status snl_prepare_lighting(const snell_stage *stage, const snl_pinhole *view,
                                  snl_lighting *lighting);

void snl_free_lighting(snl_lighting *lighting);

enum { SNL_AUTOMATIC_LAMPS = 4 };

snell_status snl_choose_lamps(const snell_stage *stage, const snl_pinhole *view,
                              snl_lamp lamps[SNL_AUTOMATIC_LAMPS]);

#endif
