/* A material at one hit, with its checker, its maps and its mesh's colours. */
#ifndef SNELL_RENDER_TEXTURING_H
#define SNELL_RENDER_TEXTURING_H

#include "render/stage.h"

typedef struct snl_sight {
    const snell_stage *stage;
    const snl_finish *finish; /* the hit's */
    const snell_ray *ray;     /* with a direction of unit length */
    const snell_hit *hit;
    const snell_surface *surface;
    const snl_curve *curve; /* the survey's; may be NULL */
    float width; /* of the ray's cone at the hit, over which maps are averaged; may be 0 */
} snl_sight;

enum {
    SNL_ALL_MAPS = (1 << SNL_MAP_COUNT) - 1,
    SNL_MAPS_FOR_SHADOWS = 1 << SNELL_MAP_COLOR | 1 << SNELL_MAP_OPACITY | 1 << SNELL_MAP_METALLIC |
                           1 << SNELL_MAP_TRANSMISSION | 1 << SNELL_MAP_SPECULAR
};

/* `maps` has a bit for each map to apply. The opacity of a cut-out is 0 or 1, and ignores the
 * width, so that every ray finds the same shape.
 *
 * Returns whether a normal map gave `normal`: a unit vector, on the side of the geometric normal.
 */
bool snl_find_coat(const snl_sight *sight, unsigned maps, snl_coat *coat, quad *normal);

/* A ray that wants one surface takes the first that is at least half opaque. */
bool snl_stops_sight(const snl_sight *sight);

/* The mean radiance that a shape emits. */
rgb snl_mean_emission(const snl_finish *finish, const snl_shape *shape);

#endif
