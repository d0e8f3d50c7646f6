/* A fan through the eight-wide hierarchy, in the first tier alone. What that cannot decide, and any
 * ray that goes where few others do, is left in doubt. docs/exactness.md derives the tolerance. */
#ifndef SNELL_ACCEL_BVH_GENERAL_FAN_H
#define SNELL_ACCEL_BVH_GENERAL_FAN_H

#include "accel/bvh/bvh.h"
#include "accel/fan.h"
#include "accel/glance.h"

/* A node costs about as much as this many rays' own visits to it. */
enum { FEWEST_IN_FAN = 3, FEWEST_FOR_HINT = 3, FAN_STACK = 128 };

/* Within this nothing here can overflow. */
#define LARGEST_FAN_COORDINATE 0x1p36F

typedef struct fan {
    const snell_scene *scene;
    snl_window *window;
    const double *point;
    quad origin, low, high; /* the last two are padded as a slab's origin is */
    float blur, limit;
    uint64_t active;
    snl_fan_verdicts verdicts;
} fan;

/* Eight boxes about the origin. */
typedef struct fan_boxes {
    vfloat lower[3], upper[3];
} fan_boxes;

/* Those that the hull of all the directions reaches. */
SNL_INLINE unsigned boxes_in_reach(const fan *own, const fan_boxes *boxes) {
    vfloat entry = splat(0);
    vfloat exit = splat(own->limit);
    for (int axis = 0; axis < 3; axis++) {
        const vfloat fastest = splat(own->window->inverse_of_most[axis]);
        const vfloat slowest = splat(own->window->inverse_of_least[axis]);
        const vfloat reaches = boxes->lower[axis] * fastest;
        const vfloat passes = boxes->upper[axis] * slowest;
        entry = vmax(entry, vmax(choose(sign_is_set(fastest), splat(0), reaches),
                                 choose(sign_is_set(slowest), passes, splat(0))));
        exit = vmin(exit, vmin(choose(sign_is_set(fastest), reaches, splat(INFINITY)),
                               choose(sign_is_set(slowest), splat(INFINITY), passes)));
    }
    return mask_bits(at_most(entry, exit)) & low_bits(SNL_BRANCHES);
}

SNL_INLINE uint64_t rays_into_box(const fan *own, const fan_boxes *boxes, size_t child) {
    uint64_t entering = 0;
    for (int first = 0; first < SNL_FAN_RAYS; first += LANES) {
        vfloat entry = splat(0);
        vfloat exit = splat(own->limit);
        for (int axis = 0; axis < 3; axis++) {
            const vfloat inverse = load(own->window->inverse[axis] + first);
            const vfloat ends[2] = {inverse * boxes->lower[axis][child],
                                    inverse * boxes->upper[axis][child]};
            entry = vmax(entry, vmin(ends[0], ends[1]));
            exit = vmin(exit, vmax(ends[0], ends[1]));
        }
        entering |= (uint64_t)mask_bits(at_most(entry, exit)) << first;
    }
    return entering;
}

/* For each of a leaf's triangles, the planes through the origin and its edges. */
typedef struct fan_triangles {
    vfloat normals[3][3], tolerance;
    vfloat volume; /* has the sign that all three weights of a hit ahead have; zero if that is in
                      doubt */
    unsigned within_limit;
} fan_triangles;

SNL_INLINE void face_fan(const fan *own, vfloat vertices[3][3], fan_triangles *faced) {
    vfloat to[3][3];
    vfloat edges[3][3];
    for (int i = 0; i < 9; i++) {
        to[i / 3][i % 3] = vertices[i / 3][i % 3] - own->origin[i % 3];
        edges[i / 3][i % 3] = vertices[(i / 3 + 1) % 3][i % 3] - vertices[i / 3][i % 3];
    }
    for (int i = 0; i < 9; i++) {
        const int next = (i + 1) % 3;
        const int last = (i + 2) % 3;
        faced->normals[i / 3][i % 3] = multiply_subtract_from(to[i / 3][last], edges[i / 3][next],
                                                              to[i / 3][next] * edges[i / 3][last]);
    }
    const vfloat reach = max_of_three(size_of(to[0]), size_of(to[1]), size_of(to[2]));
    const vfloat edge = max_of_three(size_of(edges[0]), size_of(edges[1]), size_of(edges[2]));
    const vfloat moved = own->blur + (own->scene->doubles ? reach * 0x1p-22F : splat(0));
    faced->tolerance = reach * edge * 0x1p-18F + 4 * moved * (reach + edge + moved) + FLT_MIN;
    const vfloat volume = dot_product(to[2], faced->normals[0]);
    faced->volume = choose(
        less(multiply_add(4 * faced->tolerance, reach + moved, splat(FLT_MIN)), vabs(volume)),
        volume, splat(0));
    faced->within_limit = mask_bits(less(1.75F * (reach + moved), splat(own->limit)));
}

SNL_OUT_OF_LINE float exact_volume(const fan *own, snl_leaf leaf, size_t lane) {
    snl_shape shape;
    read_shape(own->scene, leaf, lane, &shape);
    const double side = snl_side_of_triangle(shape.numbers, own->point);
    return (float)((side < 0) - (side > 0));
}

SNL_INLINE void fan_triangle(fan *own, snl_leaf leaf, const fan_triangles *faced, size_t lane,
                             uint64_t rays) {
    const vfloat tolerance = splat(faced->tolerance[lane]);
    uint64_t possible[2] = {0, 0}; /* with negative weights, and with positive ones */
    uint64_t sure[2] = {0, 0};
    for (int first = 0; first < SNL_FAN_RAYS; first += LANES) {
        const vfloat unit[3] = {load(own->window->unit[0] + first),
                                load(own->window->unit[1] + first),
                                load(own->window->unit[2] + first)};
        vfloat weights[3];
        for (int i = 0; i < 3; i++) {
            const vfloat *normal = faced->normals[i];
            weights[i] =
                dot_product(unit, (vfloat[3]){splat(normal[0][lane]), splat(normal[1][lane]),
                                              splat(normal[2][lane])});
        }
        const vfloat least[2] = {-max_of_three(weights[0], weights[1], weights[2]),
                                 min_of_three(weights[0], weights[1], weights[2])};
        for (int sign = 0; sign < 2; sign++) {
            possible[sign] |= (uint64_t)mask_bits(at_most(-tolerance, least[sign])) << first;
            sure[sign] |= (uint64_t)mask_bits(less(tolerance, least[sign])) << first;
        }
    }
    float volume = faced->volume[lane];
    if (volume == 0 && ((possible[0] | possible[1]) & rays)) {
        volume = exact_volume(own, leaf, lane);
    }
    const uint64_t blocked =
        volume != 0 && (faced->within_limit >> lane & 1) ? sure[volume > 0] : 0;
    own->verdicts.blocked |= blocked;
    own->verdicts.doubtful |=
        (volume != 0 ? possible[volume > 0] : possible[0] | possible[1]) & rays;
    own->active &= ~blocked;
}

SNL_OUT_OF_LINE void fan_leaf(fan *own, snl_reference reference, uint64_t rays) {
    const snl_leaf leaf = open_leaf_of_kind(&own->scene->leaves, reference, SNL_TRIANGLE);
    vfloat vertices[3][3];
    fan_boxes boxes;
    for (size_t row = 0; row < 9; row++) {
        vertices[row / 3][row % 3] = load_eight(leaf_row(leaf, row));
    }
    for (int axis = 0; axis < 3; axis++) {
        const vfloat lower = min_of_three(vertices[0][axis], vertices[1][axis], vertices[2][axis]);
        const vfloat upper = max_of_three(vertices[0][axis], vertices[1][axis], vertices[2][axis]);
        const vfloat padding =
            (vabs(lower) + vabs(upper) + own->scene->reach * 0x1p-17F) * 0x1p-21F;
        boxes.lower[axis] = lower - padding - own->high[axis];
        boxes.upper[axis] = upper + padding - own->low[axis];
    }
    unsigned lanes = boxes_in_reach(own, &boxes) & leaf_lanes(leaf);
    if (!lanes) {
        return;
    }
    fan_triangles faced;
    face_fan(own, vertices, &faced);
    const uint64_t before = own->active;
    while (lanes && (rays & own->active)) {
        fan_triangle(own, leaf, &faced, take_bit(&lanes), rays);
    }
    snl_window *window = own->window;
    if (__builtin_popcountll(before ^ own->active) >= FEWEST_FOR_HINT &&
        window->hint_count < SNL_FAN_HINTS) {
        window->hints[window->hint_count++] = reference;
    }
}

typedef struct fan_stop {
    snl_reference reference;
    uint64_t rays;
} fan_stop;

SNL_INLINE fan_stop *stack_fan_children(const fan *own, const snl_node *node, uint64_t rays,
                                        unsigned signs, fan_stop *top) {
    fan_boxes boxes;
    vfloat outside = splat(0);
    for (int axis = 0; axis < 3; axis++) {
        boxes.lower[axis] = load_eight(node->planes[axis][0]) - own->high[axis];
        boxes.upper[axis] = load_eight(node->planes[axis][1]) - own->low[axis];
        outside = vmax(outside, vmax(boxes.lower[axis], -boxes.upper[axis]));
    }
    const unsigned around = mask_bits(at_most(outside, splat(0))) & low_bits(SNL_BRANCHES);
    const unsigned others =
        boxes_in_reach(own, &boxes) & ~around & mask_bits(less(outside, splat(INFINITY)));
    const vint order =
        (vint)load_eight((const float *)(const void *)node->order) >> (3 * signs) & 7;
    unsigned places =
        mask_bits(less_ints(splat_int(0), splat_int(others) >> order & 1)) & low_bits(SNL_BRANCHES);
    while (places) {
        const size_t child = (size_t)order[take_bit(&places)];
        *top = (fan_stop){node->children[child], rays & rays_into_box(own, &boxes, child)};
        prefetch_child(&own->scene->addresses, top->rays ? top->reference : SNL_ROOT);
        top += top->rays != 0;
    }
    for (unsigned left = around; left;) {
        *top++ = (fan_stop){node->children[take_bit(&left)], rays};
    }
    return top;
}

snl_fan_verdicts FOR_THIS_ISA(snl_walk_fan)(const snell_scene *scene, const double point[3],
                                            snl_window *window, uint64_t rays, double limit) {
    const bool is_rounded = nearest_float(point[0]) != point[0] ||
                            nearest_float(point[1]) != point[1] ||
                            nearest_float(point[2]) != point[2];
    const glance seen = glance_at(point, point, scene, is_rounded);
    const quad size = quad_max_xyz(quad_abs(seen.origin));
    if (!(size[0] < LARGEST_FAN_COORDINATE && scene->reach < LARGEST_FAN_COORDINATE)) {
        return (snl_fan_verdicts){0, rays};
    }
    const quad padding =
        quad_abs(seen.origin) * 0x1p-21F + size * (scene->looseness * 0x1p-38F) + FLT_MIN;
    fan own = {scene,
               window,
               point,
               seen.origin,
               seen.origin - padding,
               seen.origin + padding,
               seen.blur,
               (float)lesser(limit * (1 + 0x1p-20) + FLT_MIN, FLT_MAX),
               rays,
               {0, 0}};
    const unsigned signs =
        (window->unit[0][0] < 0) | (window->unit[1][0] < 0) << 1 | (window->unit[2][0] < 0) << 2;
    fan_stop stack[FAN_STACK + SNL_BRANCHES];
    fan_stop *top = stack;
    *top++ = (fan_stop){SNL_ROOT, rays};
    while (window->hint_count > 0) {
        *top++ = (fan_stop){window->hints[--window->hint_count], rays};
    }
    while (top > stack && own.active) {
        const fan_stop stop = *--top;
        const uint64_t visitors = stop.rays & own.active;
        const bool is_leaf = stop.reference & SNL_IS_LEAF;
        if (is_leaf && holds_triangles(&scene->leaves, stop.reference)) {
            if (visitors) {
                fan_leaf(&own, stop.reference, visitors);
            }
        } else if (is_leaf || __builtin_popcountll(visitors) < FEWEST_IN_FAN ||
                   top > stack + FAN_STACK) {
            own.verdicts.doubtful |= visitors;
            own.active &= ~visitors;
        } else {
            top = stack_fan_children(&own, node_at(scene->nodes, stop.reference), visitors, signs,
                                     top);
        }
    }
    return (snl_fan_verdicts){own.verdicts.blocked & rays,
                              own.verdicts.doubtful & ~own.verdicts.blocked};
}

#endif
