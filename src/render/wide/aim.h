/* The camera's rays, made in doubles and rounded once. */
#ifndef SNELL_RENDER_WIDE_AIM_H
#define SNELL_RENDER_WIDE_AIM_H

#include "render/wavefront.h"
#include "render/wide/lanes.h"

static void aim_rays(const snl_pinhole *camera, const double *rights, const double *downs,
                     size_t count, snell_ray *rays) {
    const snl_pinhole pinhole = *camera;
    quad start = vec3_narrow(pinhole.eye);
    start[3] = (float)pinhole.near_distance;
    for (size_t first = 0; first < count; first += LANES) {
        float x[LANES];
        float y[LANES];
        float z[LANES];
#pragma GCC unroll 1 /* the compiler vectorises a loop better than its unrolled body */
        for (size_t i = 0; i < LANES; i++) {
            vec3 unit = pinhole_direction(&pinhole, rights[first + i], -downs[first + i]);
            x[i] = (float)unit.x;
            y[i] = (float)unit.y;
            z[i] = (float)unit.z;
        }
        square directions = to_quads((triples){load(x), load(y), load(z)}, splat(INFINITY));
        for (int lane = 0; lane < LANES; lane++) {
            store_ray(&rays[first + lane], start, lane_quad(&directions, lane));
        }
    }
}

#endif
