/* A binary tree over the near lights, after Conty Estevez and Kulla, "Importance Sampling of Many
 * Lights with Adaptive Tree Splitting", 2018. */
#include "render/path/lights.h"

#include <stdlib.h>

enum { DEEPEST = 30 };

static bool is_flat(const snl_emitter *emitter) {
    return emitter_kind(emitter) <= SNL_EMIT_RECTANGLE;
}

static snl_bounds emitter_bounds(const snl_emitter *emitter) {
    const vec3 place = rgb_widen(emitter->place);
    if (!is_flat(emitter)) {
        const vec3 reach = rgb_widen(quad_splat(emitter->first[3]));
        return (snl_bounds){vec3_sub(place, reach), vec3_add(place, reach)};
    }
    snl_bounds bounds = {place, place};
    bounds_include(&bounds, rgb_widen(emitter->place + emitter->first));
    bounds_include(&bounds, rgb_widen(emitter->place + emitter->second));
    return bounds;
}

/* Also gives the bounds of the members' centres. */
static snl_light_node describe(const snl_emitter *emitters, const uint32_t *members, size_t count,
                               snl_bounds *centers) {
    snl_bounds bounds = *centers = bounds_of_nothing();
    const vec3 axis = flat_normal(&emitters[members[0]]);
    double power = 0;
    double least_cosine = 1;
    for (size_t i = 0; i < count; i++) {
        const snl_emitter *emitter = &emitters[members[i]];
        const snl_bounds own = emitter_bounds(emitter);
        bounds_include(&bounds, own.lower);
        bounds_include(&bounds, own.upper);
        bounds_include(centers, bounds_center(own));
        power += emitter->power;
        least_cosine =
            is_flat(emitter) ? lesser(fabs(vec3_dot(axis, flat_normal(emitter))), least_cosine) : 0;
    }
    snl_light_node node = {vec3_narrow(bounds_center(bounds)), vec3_narrow(axis),
                           (float)lesser(power, 1e37), .emitter = members[0]};
    node.ball[3] = (float)(vec3_length(vec3_sub(bounds.upper, bounds.lower)) / 2);
    node.facing[3] = (float)sqrt(1 - least_cosine * least_cosine);
    return node;
}

/* At the middle of the longest side. Returns how many lie below it. */
static size_t partition(const snl_emitter *emitters, uint32_t *members, size_t count,
                        snl_bounds centers) {
    const vec3 size = vec3_sub(centers.upper, centers.lower);
    const int axis = size.x >= size.y && size.x >= size.z ? 0 : size.y >= size.z ? 1 : 2;
    const double middle = point_on_axis(bounds_center(centers), axis);
    size_t below = 0;
    for (size_t i = 0; i < count; i++) {
        const uint32_t member = members[i];
        if (point_on_axis(bounds_center(emitter_bounds(&emitters[member])), axis) < middle) {
            members[i] = members[below];
            members[below++] = member;
        }
    }
    return below;
}

static void grow(snl_lights *lights, size_t place, uint32_t *members, size_t count, uint32_t trail,
                 unsigned depth) {
    snl_bounds centers;
    snl_light_node *node = &lights->tree.items[place];
    *node = describe(lights->near.items, members, count, &centers);
    if (count == 1) {
        lights->near.items[members[0]].trail = trail | 1U << depth;
        return;
    }
    size_t below = partition(lights->near.items, members, count, centers);
    const size_t most = (size_t)1 << (DEEPEST - 1 - depth); /* for either child */
    if (!below || below == count || below > most || count - below > most) {
        below = count / 2;
    }
    node->children = (uint32_t)lights->tree.count;
    lights->tree.count += 2;
    grow(lights, node->children, members, below, trail, depth + 1);
    grow(lights, node->children + 1, members + below, count - below, trail | 1U << depth,
         depth + 1);
}

snell_status snl_build_light_tree(snl_lights *lights) {
    SNL_REQUIRE(SNL_RESERVE(lights->tree, 2 * lights->near.count));
    uint32_t *members = calloc(lights->near.count + 1, sizeof *members);
    if (!members) {
        return SNL_REFUSE_MEMORY();
    }
    size_t count = 0;
    for (uint32_t i = 0; i < lights->near.count; i++) {
        members[count] = i;
        count += lights->near.items[i].power > 0;
    }
    if (count) {
        lights->tree.count = 1;
        grow(lights, 0, members, count, 0, 0);
    }
    free(members);
    if (count == 2) {
        const snl_light_node *nodes = lights->tree.items;
        const bool together = nodes[0].facing[3] < 0.01F &&
                              nodes[0].ball[3] < 1.2F * nodes[1].ball[3] &&
                              nodes[0].ball[3] < 1.2F * nodes[2].ball[3];
        lights->first_share = together ? nodes[1].power / (nodes[1].power + nodes[2].power) : 0;
    }
    return SNELL_OK;
}
