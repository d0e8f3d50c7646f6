/* A vector of hits as shading sees them: their two normals, and where new rays start. */
#ifndef SNELL_RENDER_WIDE_CONTACT_H
#define SNELL_RENDER_WIDE_CONTACT_H

#include "render/wavefront.h"
#include "render/wide/fresnel.h"

#include <float.h>

typedef struct contact {
    triples direction;
    triples facing;  /* the geometric normal, on the side that the ray came from */
    triples shading; /* the interpolated normal, on that side too */
    vfloat clearance;
    vfloat lift; /* along the shading normal */
} contact;

/* On a coarse mesh, whole triangles face away from a light that their normals still face, and their
 * edges would show as stairs. So shadow rays start from the curved surface, taken as the blend of
 * the tangent planes at the corners (Hanika, "Hacking the Shadow Terminator", 2021). */
SNL_INLINE void follow_curves(const float *const curves[LANES], const snell_hit *hits,
                              contact *at) {
    const triples tuv = LOAD_FIELD(hits, snell_hit, t).xyz;
    const vfloat weights[3] = {positive_part(1 - tuv.y - tuv.z), tuv.y, tuv.z};
    const triples rises = load_quads(curves, offsetof(snl_curve, rises)).xyz;
    vfloat heights[3] = {rises.x, rises.y, rises.z};
    triples sum = {0};
#pragma GCC unroll 3
    for (size_t i = 0; i < 3; i++) {
        quads corner = load_quads(curves, offsetof(snl_curve, normals) + i * sizeof(quad));
        sum = triples_along(sum, corner.xyz, weights[i]);
        heights[i] = corner.fourth * weights[(i + 1) % 3] + heights[i] * weights[(i + 2) % 3];
    }
    vfloat length_square = triples_dot(sum, sum);
    vmask smooth = less(splat(FLT_MIN), length_square);
    vfloat side = choose(less(triples_dot(sum, at->facing), splat(0)), splat(-1), splat(1));
    at->shading =
        triples_choose(smooth, triples_scale(sum, side / square_roots(length_square)), at->facing);
    for (int i = 0; i < 3; i++) {
        at->lift += choose(smooth, weights[i] * positive_part(side * heights[i]), splat(0));
    }
}

SNL_INLINE contact find_contact(const snl_wavefront *wave, const snell_ray *rays, size_t first) {
    quads normal = LOAD_FIELD(wave->surfaces + first, snell_surface, normal);
    contact at = {.direction = LOAD_FIELD(rays + first, snell_ray, direction).xyz,
                  .clearance = normal.fourth};
    vmask from_outside = at_most(triples_dot(normal.xyz, at.direction), splat(0));
    at.facing = at.shading = triples_scale(normal.xyz, choose(from_outside, splat(1), splat(-1)));
    if (wave->survey.curved) {
        follow_curves(wave->survey.curve_of + first, wave->hits + first, &at);
    }
    return at;
}

SNL_INLINE vfloat step_on_axis(const snell_surface *surfaces, int axis, vfloat normal,
                               vfloat length) {
    vdouble reached[2];
#pragma GCC unroll 2
    for (int half = 0; half < 2; half++) {
        vdouble position = {0};
        for (int lane = 0; lane < HALF; lane++) {
            position[lane] = surfaces[half * HALF + lane].position[axis];
        }
        reached[half] = position + widen(half_of(normal * length, half));
    }
    return narrow(reached[0], reached[1]);
}

/* Just off the surface: with `side` 1 where the ray came from, and with -1 beyond. */
SNL_INLINE triples contact_origin(const snell_surface *surfaces, const contact *at, float side) {
    vfloat length = at->clearance * side;
    return (triples){step_on_axis(surfaces, 0, at->facing.x, length),
                     step_on_axis(surfaces, 1, at->facing.y, length),
                     step_on_axis(surfaces, 2, at->facing.z, length)};
}

/* Only light that comes in low needs the lift, and elsewhere it would move shadows for nothing. */
SNL_INLINE vfloat lift_share(vfloat cosine) {
    return at_most_one(positive_part((0.7F - cosine) * (1 / 0.3F)));
}

static inline void pass_interfaces(const snl_wavefront *wave, size_t count, float *ratios) {
    for (size_t first = 0; first < count; first += LANES) {
        contact at = find_contact(wave, wave->shadows.rays, first);
        vfloat cosine = at_most_one(vabs(triples_dot(at.shading, at.direction)));
        store(ratios + first, 1 - cross_interface(cosine, load(ratios + first)).reflectance);
    }
}

#endif
