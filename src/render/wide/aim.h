/* The camera's rays, made in doubles and rounded once. */
#ifndef SNELL_RENDER_WIDE_AIM_H
#define SNELL_RENDER_WIDE_AIM_H

#include "render/wide/lanes.h"
#include "render/wide/loops.h"

static void aim_rays(const snl_pinhole *camera, const double corner[2], const snl_places *places,
                     size_t count, snell_ray *rays) {
    const snl_pinhole pinhole = *camera;
    const double left = corner[0];
    const double top = corner[1];
    for (size_t i = 0; pinhole.parallel && i < count; i++) {
        rays[i] = pinhole_ray_through(&pinhole, (left + places->rights[i]) * pinhole.pixel_width,
                                      (top + places->downs[i]) * -pinhole.pixel_height);
    }
    const triples eye = triples_splat(vec3_narrow(pinhole.eye));
    for (size_t first = 0; !pinhole.parallel && first < count; first += LANES) {
        float x[LANES];
        float y[LANES];
        float z[LANES];
#pragma GCC unroll 1 /* the compiler vectorises a loop better than its unrolled body */
        for (size_t i = 0; i < LANES; i++) {
            vec3 unit = pinhole_direction(
                &pinhole,
                (left + places->rights[first + i]) * pinhole.pixel_width + pinhole.middle_right,
                (top + places->downs[first + i]) * -pinhole.pixel_height + pinhole.middle_up);
            x[i] = (float)unit.x;
            y[i] = (float)unit.y;
            z[i] = (float)unit.z;
        }
        store_rays(rays + first, ALL_LANES, eye, splat((float)pinhole.near_distance),
                   (triples){load(x), load(y), load(z)}, splat(INFINITY));
    }
}

#endif
