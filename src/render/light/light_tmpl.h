/* Samples of a light of any kind, as seen from a vector of points, and their pdfs. Lengths are in
 * the stage's unit. */
#ifndef SNELL_RENDER_LIGHT_LIGHT_TMPL_H
#define SNELL_RENDER_LIGHT_LIGHT_TMPL_H

#include "render/wavefront/sampler_tmpl.h"

/* A snl_light in each lane. */
typedef struct light_lanes {
    triples position, first, second, radiance;
    vint kind, flags;
    vfloat size, side;
} light_lanes;

typedef struct light_sample {
    triples direction;
    triples radiance; /* over the pdf; from one direction, the irradiance head on */
    vfloat pdf;       /* by solid angle; infinite for a light that comes from one direction */
    vfloat distance;
    vfloat margin; /* by which the shadow ray stops short */
} light_sample;

/* A point that takes light. Its normal is zero if it does so from both sides. */
typedef struct light_receiver {
    triples point, normal;
} light_receiver;

SNL_INLINE light_lanes splat_light(const snl_light *light) {
    return (light_lanes){triples_splat(quad_load(light->position)),
                         triples_splat(quad_load(light->first)),
                         triples_splat(quad_load(light->second)),
                         triples_splat(quad_load(light->radiance)),
                         splat_int(light->kind),
                         splat_int(light->flags),
                         splat(light->size),
                         splat(light->side)};
}

SNL_INLINE light_lanes load_lights(const snl_light_list *list, vint indices) {
    if (list->count == 1) {
        return splat_light(list->items);
    }
    const float *sources[LANES];
    point_into(list->items, sizeof(snl_light), indices, sources);
    const quads position = load_quads(sources, offsetof(snl_light, position));
    const quads first = load_quads(sources, offsetof(snl_light, first));
    const quads second = load_quads(sources, offsetof(snl_light, second));
    const quads radiance = load_quads(sources, offsetof(snl_light, radiance));
    return (light_lanes){
        position.xyz,          first.xyz,    second.xyz,   radiance.xyz, (vint)position.fourth,
        (vint)radiance.fourth, first.fourth, second.fourth};
}

/* `kinds` has a bit for each. */
SNL_INLINE vmask is_kind(const light_lanes *light, unsigned kinds) {
    return has_any(splat_int(1) << light->kind, kinds);
}

SNL_INLINE light_sample choose_sample(vmask mask, light_sample yes, light_sample no) {
    return (light_sample){triples_choose(mask, yes.direction, no.direction),
                          triples_choose(mask, yes.radiance, no.radiance),
                          choose(mask, yes.pdf, no.pdf), choose(mask, yes.distance, no.distance),
                          choose(mask, yes.margin, no.margin)};
}

SNL_INLINE vfloat sum_of_sizes(triples a) {
    return vabs(a.x) + vabs(a.y) + vabs(a.z);
}

/* Rounding moves a light's surface and the ray's end by some 2^-23 of their coordinates, and along
 * the ray that grows as one over the cosine between them. */
SNL_INLINE light_sample sample_of_surface(const light_lanes *light, triples direction,
                                          vfloat distance, vfloat cosine, vfloat pdf) {
    const vfloat size = sum_of_sizes(light->position) + distance + sum_of_sizes(light->first);
    const vfloat inverse = choose(is_positive(pdf), 1 / pdf, splat(0));
    return (light_sample){direction, triples_scale(light->radiance, inverse), pdf, distance,
                          size * 0x1p-20F / cosine};
}

/* From the cosine with a light's normal, what it sends that way: nothing from a dark side. */
SNL_INLINE vfloat emitted_cosine(const light_lanes *light, vfloat cosine) {
    return choose(equal(light->side, splat(0)), vabs(cosine), positive_part(cosine * light->side));
}

/* At a flat light, toward where a ray along the direction comes from. */
SNL_INLINE vfloat flat_cosine(const light_lanes *light, triples direction) {
    const triples a = light->first;
    const triples b = light->second;
    const triples cross = {a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x};
    const vfloat halved = choose(is_kind(light, 1U << SNL_TRIANGLE_LIGHT), splat(-0.5F), splat(-1));
    return emitted_cosine(light, triples_dot(cross, direction) * halved / light->size);
}

SNL_INLINE vfloat flat_pdf(const light_lanes *light, vfloat cosine, vfloat distance) {
    return distance * distance / (cosine * light->size);
}

/* Uniformly by area. The pair becomes the point's weights on the two edges. */
SNL_INLINE light_sample sample_flat(const light_lanes *light, triples point, pairs *random) {
    const vfloat root = square_roots(random->u);
    const vmask triangle = is_kind(light, 1U << SNL_TRIANGLE_LIGHT);
    *random = (pairs){choose(triangle, root * (1 - random->v), random->u),
                      choose(triangle, root * random->v, random->v)};
    const triples toward =
        triples_along(triples_along(triples_sub(light->position, point), light->first, random->u),
                      light->second, random->v);
    const vfloat distance = square_roots(triples_dot(toward, toward));
    const triples direction = triples_scale(toward, 1 / distance);
    const vfloat cosine = flat_cosine(light, direction);
    return sample_of_surface(light, direction, distance, cosine, flat_pdf(light, cosine, distance));
}

/* One less the cosine of the cone that a sphere fills. From inside or on it, 0. */
SNL_INLINE vfloat cap_height(const light_lanes *light, triples toward) {
    const vfloat sine_square = light->size * light->size / triples_dot(toward, toward);
    return choose(less(sine_square, splat(0.9999F)),
                  sine_square / (1 + square_roots(positive_part(1 - sine_square))), splat(0));
}

SNL_INLINE vfloat cap_pdf(vfloat height) {
    return choose(is_positive(height), (float)(0.5 / SNL_PI) / height, splat(0));
}

/* Uniformly by solid angle. */
SNL_INLINE light_sample sample_sphere(const light_lanes *light, triples point, pairs random) {
    const triples toward = triples_sub(light->position, point);
    const vfloat radius = light->size;
    const vfloat square = triples_dot(toward, toward);
    const vfloat distance = square_roots(square);
    const vfloat height = cap_height(light, toward);
    const vfloat drop = random.u * height;
    const vfloat sine_square = drop * (2 - drop);
    const pairs around = on_circle(square_roots(sine_square), random.v);
    const shading_frame axes = frame_about(triples_scale(toward, 1 / distance));
    const vfloat chord = square_roots(positive_part(radius * radius - square * sine_square));
    return sample_of_surface(light, out_of_frame(&axes, (triples){around.u, around.v, 1 - drop}),
                             distance * (1 - drop) - chord, chord / radius, cap_pdf(height));
}

/* A point, a disc or a ball. The light may lie on a surface, whose cosine is not known, so the
 * shadow ray stops short by 2^-13 of the distance and 2^-16 of the light's coordinates. */
SNL_INLINE light_sample sample_point(const light_lanes *light, unsigned kinds,
                                     const light_receiver *at) {
    const triples toward = triples_sub(light->position, at->point);
    const vfloat square = triples_dot(toward, toward);
    const vfloat radius = light->size;
    light_sample sample = {.pdf = splat(INFINITY), .distance = square_roots(square)};
    sample.direction = triples_scale(toward, 1 / sample.distance);
    sample.margin =
        (sample.distance + radius) * 0x1p-13F + sum_of_sizes(light->position) * 0x1p-16F;
    const vfloat cosine = -triples_dot(light->first, sample.direction);
    vfloat share;
    vfloat spread = square + radius * radius; /* exact on a disc's axis, and finite however near */
    if (kinds == 1U << SNL_DISC_LIGHT) {
        share = emitted_cosine(light, cosine);
    } else if (kinds == 1U << SNL_BALL_LIGHT) { /* from inside, it fills the sky */
        const vmask outside = less(radius, sample.distance);
        share = emitted_cosine(light, choose(outside, splat(1), splat(-1)));
        spread = larger(square, radius * radius);
        sample.direction = triples_choose(outside, sample.direction, at->normal);
        sample.distance = vabs(sample.distance - radius);
    } else {
        const vfloat cone = unit_part(cosine * light->second.x + light->second.y);
        const vfloat gone = at_most_one(sample.distance * light->second.z);
        share = cone * cone * (1 - gone * gone * (gone * gone));
        spread = choose(has_any(light->flags, SNL_NO_FALLOFF), splat(1), spread);
    }
    sample.radiance = triples_scale(light->radiance, share / spread);
    return sample;
}

enum {
    FLAT_LIGHTS = 1 << SNL_TRIANGLE_LIGHT | 1 << SNL_RECTANGLE_LIGHT | 1 << SNL_PORTAL_LIGHT,
    POINT_LIGHTS = 1 << SNL_POINT_LIGHT | 1 << SNL_DISC_LIGHT | 1 << SNL_BALL_LIGHT
};

/* `kinds` has a bit for each kind that some lane may have; a disc or a ball comes alone. The sky's
 * samples are from sky_tmpl.h. For a flat light, `random` becomes the weights on its edges. */
SNL_INLINE light_sample sample_light(const light_lanes *light, unsigned kinds,
                                     const light_receiver *at, pairs *random) {
    light_sample sample = {light->position, light->radiance, splat(INFINITY),
                           .distance = splat(INFINITY)}; /* a sun's */
    if (kinds & POINT_LIGHTS) {
        const light_sample own = sample_point(light, kinds, at);
        sample =
            kinds & ~POINT_LIGHTS ? choose_sample(is_kind(light, POINT_LIGHTS), own, sample) : own;
    }
    if (kinds & 1U << SNL_SPHERE_LIGHT) {
        sample = choose_sample(is_kind(light, 1U << SNL_SPHERE_LIGHT),
                               sample_sphere(light, at->point, *random), sample);
    }
    if (kinds & FLAT_LIGHTS) {
        sample = choose_sample(is_kind(light, FLAT_LIGHTS), sample_flat(light, at->point, random),
                               sample);
    }
    return sample;
}

/* The pdf with which sample_light takes a ray that hits this area light after this distance. */
SNL_INLINE vfloat light_pdf(const light_lanes *light, triples point, triples direction,
                            vfloat distance) {
    return choose(is_kind(light, 1U << SNL_SPHERE_LIGHT),
                  cap_pdf(cap_height(light, triples_sub(light->position, point))),
                  flat_pdf(light, flat_cosine(light, direction), distance));
}

#endif
