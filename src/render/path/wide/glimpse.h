/* Samples of the lights, as seen from a vector of points, and their densities. */
#ifndef SNELL_RENDER_PATH_WIDE_GLIMPSE_H
#define SNELL_RENDER_PATH_WIDE_GLIMPSE_H

#include "render/path/lights.h"
#include "render/path/wide/scatter.h"

#define BELOW_ONE 0x1.fffffep-1F

typedef struct glimpse {
    triples direction;
    triples light;   /* radiance over density, or a lamp's irradiance over its chance */
    vfloat density;  /* by solid angle; infinite for a point or a sun */
    vfloat distance; /* in the lights' unit */
    vfloat margin;   /* by which the shadow ray stops short */
    vmask shadowless;
} glimpse;

/* A point in the lights' unit. Its normal is zero if it takes light from both sides. */
typedef struct receiver {
    triples point, normal;
} receiver;

SNL_INLINE void point_into(const void *array, size_t size, vint indices,
                           const float *sources[LANES]) {
    for (int lane = 0; lane < LANES; lane++) {
        sources[lane] = (const float *)array + (uint32_t)indices[lane] * size / sizeof(float);
    }
}

/* About what a node's lights give. It is zero only if all lie behind the receiver. */
SNL_INLINE vfloat promise(const float *const nodes[LANES], size_t offset, const receiver *at,
                          quads *rest) {
    const quads ball = load_quads(nodes, offset + offsetof(snl_light_node, ball));
    const quads facing = load_quads(nodes, offset + offsetof(snl_light_node, facing));
    *rest = load_quads(nodes, offset + offsetof(snl_light_node, power));
    const triples toward = triples_sub(ball.xyz, at->point);
    const vfloat square = larger(triples_dot(toward, toward), ball.fourth * ball.fourth) + 1e-30F;
    const vfloat inverse = 1 / square_roots(square);
    const vfloat received =
        choose(is_positive(triples_dot(at->normal, at->normal)),
               unit_part((triples_dot(at->normal, toward) + ball.fourth) * inverse), splat(1));
    const vfloat sent = at_most_one(
        (vabs(triples_dot(facing.xyz, toward)) + ball.fourth) * inverse + facing.fourth);
    return rest->xyz.x * received * sent * (inverse * inverse);
}

/* Where it turns to the second child. The first has this share of the chance. */
SNL_INLINE vmask choose_side(vfloat share, const vint *trails, int depth, vfloat *random,
                             vmask going, vfloat *chance) {
    const vmask turns = trails ? has_any(*trails, 1U << depth) : at_most(share, *random);
    const vfloat taken = choose(turns, 1 - share, share);
    if (!trails) {
        const vfloat rest = (*random - choose(turns, share, splat(0))) / taken;
        *random = choose(going, choose(less(rest, splat(1)), rest, splat(BELOW_ONE)), *random);
    }
    *chance = choose(going, *chance * taken, *chance);
    return turns;
}

/* Walks down the tree along the trails or, without them, as `random` says, which is then stretched
 * to be even again. Returns the chance of the emitters that it comes to. */
SNL_INLINE vfloat descend(const snl_lights *lights, const receiver *at, const vint *trails,
                          vfloat *random, vint *emitters) {
    vint children = splat_int(lights->tree.items->children);
    vfloat chance = splat(1);
    *emitters = splat_int(lights->tree.items->emitter);
    if (lights->first_share > 0) {
        const vfloat share = splat(lights->first_share);
        const snl_light_node *leaves = lights->tree.items + 1;
        const vmask turns =
            choose_side(share, trails, 0, random, less_ints(splat_int(0), children), &chance);
        *emitters = (vint)choose(turns, (vfloat)splat_int(leaves[1].emitter),
                                 (vfloat)splat_int(leaves[0].emitter));
        return chance;
    }
    for (int depth = 0; mask_bits(less_ints(splat_int(0), children)); depth++) {
        const vmask going = less_ints(splat_int(0), children);
        const float *nodes[LANES];
        point_into(lights->tree.items, sizeof(snl_light_node), children, nodes);
        quads left;
        quads right;
        const vfloat of_left = promise(nodes, 0, at, &left);
        const vfloat ratio =
            of_left / (of_left + promise(nodes, sizeof(snl_light_node), at, &right));
        const vfloat share = choose(at_most(ratio, splat(1)), ratio, splat(0.5F));
        const vmask turns = choose_side(share, trails, depth, random, going, &chance);
        const triples next = triples_choose(turns, right.xyz, left.xyz);
        children = (vint)choose(going, next.y, (vfloat)children);
        *emitters = (vint)choose(going, next.z, (vfloat)*emitters);
    }
    return chance;
}

typedef struct emitters {
    quads place, first, second, radiance;
} emitters;

SNL_INLINE emitters load_emitters(const snl_emitter *list, vint indices) {
    const float *sources[LANES];
    point_into(list, sizeof *list, indices, sources);
    return (emitters){load_quads(sources, offsetof(snl_emitter, place)),
                      load_quads(sources, offsetof(snl_emitter, first)),
                      load_quads(sources, offsetof(snl_emitter, second)),
                      load_quads(sources, offsetof(snl_emitter, radiance))};
}

SNL_INLINE vmask is_kind(const emitters *of, snl_emitter_kind kind) {
    return equal(of->place.fourth, splat((float)kind));
}

SNL_INLINE glimpse glimpse_choose(vmask mask, glimpse yes, glimpse no) {
    return (glimpse){triples_choose(mask, yes.direction, no.direction),
                     triples_choose(mask, yes.light, no.light),
                     choose(mask, yes.density, no.density),
                     choose(mask, yes.distance, no.distance),
                     choose(mask, yes.margin, no.margin),
                     no.shadowless};
}

/* Rounding moves a light's surface and the ray's end by some 2^-23 of their coordinates, and along
 * the ray that grows as one over the cosine between them. */
SNL_INLINE glimpse glimpse_of_surface(const emitters *of, triples direction, vfloat distance,
                                      vfloat cosine, vfloat density) {
    const triples place = of->place.xyz;
    const vfloat size = vabs(place.x) + vabs(place.y) + vabs(place.z) + distance +
                        vabs(of->first.xyz.x) + vabs(of->first.xyz.y) + vabs(of->first.xyz.z);
    const vfloat inverse = choose(is_positive(density), 1 / density, splat(0));
    return (glimpse){direction, triples_scale(of->radiance.xyz, inverse), density, distance,
                     .margin = size * 0x1p-20F / cosine};
}

SNL_INLINE vfloat flat_cosine(const emitters *of, triples direction) {
    const triples a = of->first.xyz;
    const triples b = of->second.xyz;
    const triples cross = {a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x};
    return vabs(triples_dot(cross, direction)) / of->first.fourth *
           choose(is_kind(of, SNL_EMIT_TRIANGLE), splat(0.5F), splat(1));
}

/* Evenly by area. The pair becomes the point's weights on the two edges. */
SNL_INLINE glimpse glimpse_flat(const emitters *of, triples point, pairs *random) {
    const vfloat root = square_roots(random->u);
    const vmask triangle = is_kind(of, SNL_EMIT_TRIANGLE);
    *random = (pairs){choose(triangle, root * (1 - random->v), random->u),
                      choose(triangle, root * random->v, random->v)};
    const triples toward =
        triples_along(triples_along(triples_sub(of->place.xyz, point), of->first.xyz, random->u),
                      of->second.xyz, random->v);
    const vfloat square = triples_dot(toward, toward);
    const vfloat distance = square_roots(square);
    const triples direction = triples_scale(toward, 1 / distance);
    const vfloat cosine = flat_cosine(of, direction);
    return glimpse_of_surface(of, direction, distance, cosine,
                              square / (cosine * of->first.fourth));
}

/* One less the cosine of the cone that a sphere fills. From inside or on it, 0. */
SNL_INLINE vfloat cap_height(const emitters *of, triples toward) {
    const vfloat sine_square = of->first.fourth * of->first.fourth / triples_dot(toward, toward);
    return choose(less(sine_square, splat(0.9999F)),
                  sine_square / (1 + square_roots(positive_part(1 - sine_square))), splat(0));
}

SNL_INLINE vfloat cap_density(vfloat height) {
    return choose(is_positive(height), (float)(0.5 / SNL_PI) / height, splat(0));
}

/* Evenly by solid angle. */
SNL_INLINE glimpse glimpse_sphere(const emitters *of, triples point, pairs random) {
    const triples toward = triples_sub(of->place.xyz, point);
    const vfloat radius = of->first.fourth;
    const vfloat square = triples_dot(toward, toward);
    const vfloat distance = square_roots(square);
    const vfloat height = cap_height(of, toward);
    const vfloat drop = random.u * height;
    const vfloat sine_square = drop * (2 - drop);
    const pairs around = on_circle(square_roots(sine_square), random.v);
    const frame axes = frame_about(triples_scale(toward, 1 / distance));
    const vfloat chord = square_roots(positive_part(radius * radius - square * sine_square));
    return glimpse_of_surface(of, out_of_frame(&axes, (triples){around.u, around.v, 1 - drop}),
                              distance * (1 - drop) - chord, chord / radius, cap_density(height));
}

/* With the curves of KHR_lights_punctual, as in Whitted's method. */
SNL_INLINE glimpse glimpse_point(const emitters *of, triples point) {
    const triples toward = triples_sub(of->place.xyz, point);
    const vfloat square = triples_dot(toward, toward);
    const vfloat distance = square_roots(square);
    const triples direction = triples_scale(toward, 1 / distance);
    const triples curve = of->second.xyz;
    const vfloat cone = unit_part(curve.y - curve.x * triples_dot(of->first.xyz, direction));
    const vfloat gone = at_most_one(distance * curve.z);
    const vfloat spread = choose(is_positive(of->second.fourth), splat(1),
                                 square + of->first.fourth * of->first.fourth);
    glimpse seen = glimpse_of_surface(of, direction, distance, splat(0x1p-6F), splat(INFINITY));
    seen.light =
        triples_scale(of->radiance.xyz, cone * cone * (1 - gone * gone * (gone * gone)) / spread);
    return seen;
}

SNL_INLINE void set_lane(triples *all, unsigned lane, rgb value) {
    all->x[lane] = value[0];
    all->y[lane] = value[1];
    all->z[lane] = value[2];
}

SNL_INLINE glimpse by_chance(glimpse seen, const emitters *of, vfloat chance) {
    seen.light = triples_scale(seen.light, 1 / chance);
    seen.density *= chance;
    seen.shadowless = is_positive(of->radiance.fourth);
    return seen;
}

/* Choosing among more lights than this uses up too many of a random number's bits. */
enum { FEW_LIGHTS = 64 };

SNL_INLINE glimpse glimpse_near(const snl_lights *lights, const receiver *at, unsigned lanes,
                                pairs random, vfloat spare) {
    vint picked;
    const vfloat chance = descend(lights, at, NULL, &random.u, &picked);
    random.u = lights->near.count > FEW_LIGHTS ? spare : random.u;
    const emitters of = load_emitters(lights->near.items, picked);
    const vmask sphere = is_kind(&of, SNL_EMIT_SPHERE);
    const vmask point = is_kind(&of, SNL_EMIT_POINT);
    pairs weights = random;
    const bool any_flat = lanes & ~mask_bits(sphere | point);
    glimpse seen =
        any_flat ? glimpse_flat(&of, at->point, &weights) : glimpse_sphere(&of, at->point, random);
    if (any_flat && lanes & mask_bits(sphere)) {
        seen = glimpse_choose(sphere, glimpse_sphere(&of, at->point, random), seen);
    }
    if (lanes & mask_bits(point)) {
        seen = glimpse_choose(point, glimpse_point(&of, at->point), seen);
    }
    for (lanes &= lights->vary ? mask_bits(is_positive(seen.density)) : 0; lanes;) {
        const unsigned lane = take_bit(&lanes);
        const snl_emitter *emitter = &lights->near.items[picked[lane]];
        if (emitter->varies) {
            const triples end = triples_along(at->point, seen.direction, seen.distance);
            const rgb radiance =
                snl_emission_at(lights, emitter, (quad){end.x[lane], end.y[lane], end.z[lane]},
                                weights.u[lane], weights.v[lane]);
            set_lane(&seen.light, lane, radiance / seen.density[lane]);
        }
    }
    return by_chance(seen, &of, chance);
}

/* The density with which glimpse_near takes a ray that hits these emitters after this distance. */
SNL_INLINE vfloat near_density(const snl_lights *lights, const receiver *at, vint trails,
                               triples direction, vfloat distance) {
    vint picked;
    const vfloat chance = descend(lights, at, &trails, NULL, &picked);
    const emitters of = load_emitters(lights->near.items, picked);
    return chance * choose(is_kind(&of, SNL_EMIT_SPHERE),
                           cap_density(cap_height(&of, triples_sub(of.place.xyz, at->point))),
                           distance * distance / (flat_cosine(&of, direction) * of.first.fourth));
}

SNL_INLINE glimpse glimpse_sky(const snl_lights *lights, unsigned lanes, pairs random) {
    glimpse seen = {.distance = splat(INFINITY)};
    while (lanes) {
        const unsigned lane = take_bit(&lanes);
        float u = random.u[lane];
        float v = random.v[lane];
        seen.density[lane] = snl_pick_sky(&lights->sky, &u, &v);
        random.u[lane] = u;
        random.v[lane] = v;
        set_lane(&seen.light, lane,
                 snl_read_sky(lights->lighting->sky_light, &(snl_patch){.u = u, .v = v}));
    }
    const pairs from_top = on_circle(splat(1), (1 + random.v) / 2);
    const pairs around = on_circle(from_top.v, random.u);
    const double *turn = lights->lighting->to_sky.at;
    const frame axes = {triples_splat(vec3_narrow(vec3_from_doubles(turn))),
                        triples_splat(vec3_narrow(vec3_from_doubles(turn + 4))),
                        triples_splat(vec3_narrow(vec3_from_doubles(turn + 8)))};
    seen.direction = out_of_frame(&axes, (triples){around.u, from_top.u, around.v});
    seen.density /= (float)(2 * SNL_PI * SNL_PI) * from_top.v;
    seen.light = triples_scale(seen.light, positive_part(1 / seen.density));
    return seen;
}

SNL_INLINE glimpse glimpse_far(const snl_lights *lights, triples point, unsigned lanes,
                               pairs random, vfloat choice) {
    const float *rising = lights->rising_far;
    vint picked = {0};
    vfloat chance = splat(1);
    for (int lane = 0; lights->far.count > 1 && lane < LANES; lane++) {
        const size_t index = find_interval(rising, lights->far.count, choice[lane]);
        picked[lane] = (int32_t)index;
        chance[lane] = rising[index + 1] - rising[index];
    }
    const emitters of = load_emitters(lights->far.items, picked);
    const vmask lamp = is_kind(&of, SNL_EMIT_POINT);
    const vmask sky = is_kind(&of, SNL_EMIT_SKY);
    glimpse seen = {of.place.xyz, of.radiance.xyz, splat(INFINITY), .distance = splat(INFINITY)};
    if (lanes & mask_bits(lamp)) {
        seen = glimpse_choose(lamp, glimpse_point(&of, point), seen);
    }
    if (lanes & mask_bits(sky)) {
        seen = glimpse_choose(sky, glimpse_sky(lights, lanes & mask_bits(sky), random), seen);
    }
    return by_chance(seen, &of, chance);
}

#endif
