#include "rooms.h"

#include <string.h>

const char *const room_solid_names[ROOM_SOLIDS] = {"a cube",
                                                   "a tetrahedron",
                                                   "a wedge of one degree",
                                                   "a needle of one degree",
                                                   "a round spike of one degree",
                                                   "a cube with a fine bevel and slivers",
                                                   "an L-shaped room",
                                                   "a box",
                                                   "a sphere"};

const char *const room_place_names[ROOM_PLACES] = {"as made",
                                                   "turned",
                                                   "turned, far from the origin",
                                                   "in an instance, turned",
                                                   "in an instance, sheared",
                                                   "in an instance, mirrored",
                                                   "in an instance, nearly singular"};

/* The tangent of a hair over one degree. */
#define SLOPE 0.01746

static void add_face(room *own, uint32_t first, uint32_t second, uint32_t third) {
    memcpy(own->triangles[own->triangle_count++], (uint32_t[3]){first, second, third},
           sizeof *own->triangles);
}

/* Raises a prism of height 1 on an outline, or a pyramid if there is an apex. The outline runs
 * anticlockwise, and all of it is seen from its first corner. */
static void raise_solid(room *own, const vec3 *outline, uint32_t count, const vec3 *apex) {
    own->corner_count = apex ? count + 1 : 2 * count;
    for (uint32_t i = 0; i < count; i++) {
        const uint32_t next = (i + 1) % count;
        own->corners[i] = outline[i];
        own->corners[apex ? count : count + i] =
            apex ? *apex : vec3_add(outline[i], (vec3){0, 0, 1});
        add_face(own, i, next, apex ? count : count + next);
        if (!apex) {
            add_face(own, i, count + next, count + i);
        }
        if (i > 0 && next > 0) {
            add_face(own, 0, next, i);
        }
        if (i > 0 && next > 0 && !apex) {
            add_face(own, count, count + i, count + next);
        }
    }
    const vec3 middle = vec3_add(vec3_add(outline[0], outline[1]), outline[count / 2 + 1]);
    own->inside = vec3_scale(vec3_add(middle, own->corners[count]), 0.25);
}

/* Cuts each triangle that is not a sliver yet in three, at a point `width` from its first edge. */
static void add_slivers(room *own, double width) {
    for (uint32_t i = own->triangle_count; i-- > 0;) {
        uint32_t *corners = own->triangles[i];
        const vec3 start = own->corners[corners[0]];
        const vec3 edge = vec3_sub(own->corners[corners[1]], start);
        const vec3 other = vec3_sub(own->corners[corners[2]], start);
        const double area = vec3_length(vec3_cross(edge, other));
        if (area > 0.1) {
            const uint32_t added = own->corner_count++;
            own->corners[added] =
                vec3_along(vec3_along(start, edge, 0.4), other, width * vec3_length(edge) / area);
            add_face(own, corners[1], corners[2], added);
            add_face(own, corners[2], corners[0], added);
            corners[2] = added;
        }
    }
}

/* `unit` is a unit in the last place where the room will stand. */
static void shape_room(room *own, room_solid solid, double unit) {
    enum { SIDES = 24 };
    const vec3 up = {0, 0, 1};
    const double cut = 1 - 4 * unit;
    vec3 round[SIDES];
    switch (solid) {
    case ROOM_TETRAHEDRON:
        raise_solid(own, (vec3[]){{0, 0, 0}, {1, 0, 0}, {0, 1, 0}}, 3, &up);
        break;
    case ROOM_WEDGE:
        raise_solid(own, (vec3[]){{0, 0, 0}, {1, 0, 0}, {1, SLOPE, 0}}, 3, NULL);
        break;
    case ROOM_NEEDLE:
        raise_solid(own, (vec3[]){{0, 0, 0}, {SLOPE, 0, 0}, {SLOPE, SLOPE, 0}, {0, SLOPE, 0}}, 4,
                    &up);
        break;
    case ROOM_SPIKE:
        for (int i = 0; i < SIDES; i++) {
            const double angle = 2 * acos(-1) * i / SIDES;
            round[i] = (vec3){SLOPE / 2 * cos(angle), SLOPE / 2 * sin(angle), 0};
        }
        raise_solid(own, round, SIDES, &up);
        break;
    case ROOM_BEVEL:
        raise_solid(own, (vec3[]){{0, 0, 0}, {1, 0, 0}, {1, cut, 0}, {cut, 1, 0}, {0, 1, 0}}, 5,
                    NULL);
        add_slivers(own, 4 * unit);
        break;
    case ROOM_ELL:
        raise_solid(own,
                    (vec3[]){{0, 0, 0}, {1, 0, 0}, {1, .3, 0}, {.3, .3, 0}, {.3, 1, 0}, {0, 1, 0}},
                    6, NULL);
        own->inside = (vec3){0.2, 0.2, 0.5};
        break;
    default:
        raise_solid(own, (vec3[]){{0, 0, 0}, {1, 0, 0}, {1, 1, 0}, {0, 1, 0}}, 4, NULL);
    }
}

/* The matrix that turns a room by `axes` and moves it, after one that takes (x, y, z) to
 * (x * mirror + y * shear, y * squeeze, z). */
typedef struct placement {
    vec3 axes[3], shift;
    double mirror, shear, squeeze;
} placement;

static placement choose_placement(rng *random, room_place place, bool is_double) {
    placement at = {{{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}, {0, 0, 0}, 1, 0, 1};
    if (place != ROOM_AS_MADE) {
        at.axes[0] = random_direction(random);
        at.axes[1] = vec3_normalize(vec3_cross(at.axes[0], random_direction(random)));
        at.axes[2] = vec3_cross(at.axes[0], at.axes[1]);
        const double distance = place != ROOM_FAR ? 0.5 : is_double ? 5e6 : 2000;
        at.shift = vec3_scale(random_direction(random), distance);
    }
    at.mirror = place == ROOM_MIRRORED ? -1 : 1;
    at.shear = place == ROOM_SHEARED || place == ROOM_NEARLY_SINGULAR ? 0.7 : 0;
    at.squeeze = place != ROOM_NEARLY_SINGULAR ? 1 : is_double ? 1e-6 : 1e-3;
    return at;
}

static vec3 turn_vector(const placement *at, vec3 v) {
    const vec3 flat = vec3_scale(at->axes[0], v.x * at->mirror + v.y * at->shear);
    return vec3_along(vec3_along(flat, at->axes[1], v.y * at->squeeze), at->axes[2], v.z);
}

/* A mesh is distorted beforehand, so that the matrix gives it back its angles. */
static vec3 place_point(const placement *at, bool is_mesh, vec3 *point) {
    if (is_mesh) {
        point->y /= at->squeeze;
        point->x -= point->y * at->shear;
    }
    return vec3_add(turn_vector(at, *point), at->shift);
}

static snell_status finish_scene(snell_status status, snell_builder *builder, snell_scene **scene) {
    status = status ? status : snell_build(builder, &(snell_build_options){.threads = 1}, scene);
    snell_builder_destroy(builder);
    return status;
}

/* Of `count` triangles from `first` on, or else of a box or a sphere within the first and the
 * seventh of a cube's corners. */
static snell_status build_part(const room *own, room_solid solid, const vec3 *corners,
                               snell_scalar type, uint32_t first, uint32_t count,
                               snell_scene **scene) {
    const vec3 middle = vec3_scale(vec3_add(corners[0], corners[6]), 0.5);
    double doubles[3 * ROOM_CORNERS] = {middle.x, middle.y, middle.z, 0.5};
    float floats[3 * ROOM_CORNERS];
    for (size_t i = 0; solid != ROOM_SPHERE && i < own->corner_count; i++) {
        vec3_to_doubles(corners[solid == ROOM_BOX && i == 1 ? 6 : i], doubles + 3 * i);
    }
    for (int i = 0; i < 3 * ROOM_CORNERS; i++) {
        floats[i] = (float)doubles[i];
    }
    const void *numbers = type == SNELL_DOUBLE ? (const void *)doubles : floats;
    const snell_mesh mesh = {numbers, own->corner_count, .vertex_type = type,
                             .indices = own->triangles[first], count};
    snell_builder *builder = NULL;
    snell_status status = snell_builder_create(&builder);
    if (status == SNELL_OK) {
        status =
            solid == ROOM_SPHERE
                ? snell_add_spheres(builder, &(snell_sphere_set){numbers, 1, .type = type}, NULL)
            : solid == ROOM_BOX
                ? snell_add_boxes(builder, &(snell_box_set){numbers, 1, .type = type}, NULL)
                : snell_add_mesh(builder, &mesh, NULL);
    }
    return finish_scene(status, builder, scene);
}

/* A mesh is split between two instances, which must leave no gap. */
static snell_status build_instances(room *own, room_solid solid, const vec3 *corners,
                                    const placement *at) {
    double matrix[12];
    for (int column = 0; column < 4; column++) {
        const vec3 entries =
            column < 3 ? turn_vector(at, (vec3){column == 0, column == 1, column == 2}) : at->shift;
        matrix[column] = entries.x;
        matrix[4 + column] = entries.y;
        matrix[8 + column] = entries.z;
    }
    const uint32_t parts = solid < ROOM_BOX ? 2 : 1;
    const uint32_t each = own->triangle_count / 2;
    const snell_scalar type = own->is_double || at->squeeze < 1 ? SNELL_DOUBLE : SNELL_FLOAT;
    snell_builder *builder = NULL;
    snell_status status = snell_builder_create(&builder);
    for (uint32_t i = 0; status == SNELL_OK && i < parts; i++) {
        snell_scene *part = NULL;
        status = build_part(own, solid, corners, type, i * each, each, &part);
        status = status ? status : snell_add_instance(builder, part, matrix, NULL);
        snell_scene_destroy(part);
    }
    return finish_scene(status, builder, &own->scene);
}

snell_status open_room(rng *random, room_solid solid, room_place place, bool is_double,
                       room *made) {
    /* Rounding dents a spike that is far away, and a bevel is all but a dent. */
    *made = (room){.aim_odds = 2,
                   .is_double = is_double,
                   .is_convex = solid != ROOM_ELL && solid != ROOM_SPIKE && solid != ROOM_BEVEL};
    placement at = choose_placement(random, place, is_double);
    const double size = (2 + vec3_max_norm(at.shift)) / (is_double ? at.squeeze : 1);
    shape_room(made, solid, size * (is_double ? 0x1p-52 : 0x1p-23));
    if (solid == ROOM_BOX && place < ROOM_TURNED_INSTANCE) {
        memcpy(at.axes, (vec3[3]){{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}, sizeof at.axes);
    }
    vec3 in_part[ROOM_CORNERS];
    memcpy(in_part, made->corners, sizeof in_part);
    for (size_t i = 0; i < made->corner_count; i++) {
        made->corners[i] = place_point(&at, solid < ROOM_BOX, &in_part[i]);
    }
    made->inside =
        place_point(&at, solid < ROOM_BOX, &(vec3){made->inside.x, made->inside.y, made->inside.z});
    if (place >= ROOM_TURNED_INSTANCE) {
        return build_instances(made, solid, in_part, &at);
    }
    return build_part(made, solid, made->corners, is_double ? SNELL_DOUBLE : SNELL_FLOAT, 0,
                      made->triangle_count, &made->scene);
}

vec3 origin_beside(const room *own, const snell_surface *surface, snell_side side) {
    const vec3 away = vec3_scale(vec3_from_floats(surface->normal), side == SNELL_FRONT ? 1 : -1);
    if (own->is_double) {
        return vec3_from_doubles(
            snell_spawn_ray64(surface, (double[3]){away.x, away.y, away.z}).origin);
    }
    float direction[3];
    vec3_to_floats(away, direction);
    return vec3_from_floats(snell_spawn_ray(surface, direction).origin);
}

/* An aimed ray goes exactly to its corner or edge, or up to a thousand roundings beside it. The
 * others go anywhere inward, which shows an origin that lies outside. */
static vec3 choose_direction(const room *own, rng *random, vec3 origin, vec3 outward) {
    const uint64_t bits = random_bits(random);
    const vec3 any = random_in_cube(random, 1);
    if (((uint32_t)bits >> 8 & (own->aim_odds - 1)) != 0) {
        return vec3_dot(any, outward) > 0 ? vec3_scale(any, -1) : any;
    }
    const uint32_t *corners = own->triangles[random_below(random, own->triangle_count)];
    const size_t first = random_below(random, 3);
    const vec3 start = own->corners[corners[first]];
    const vec3 edge = vec3_sub(own->corners[corners[(first + 1) % 3]], start);
    const vec3 target = vec3_along(start, edge, bits & 8 ? 0 : (double)(bits >> 56) / 256);
    const int exponent = random_integer(random, 0, 10) - (own->is_double ? 53 : 24);
    const double beside = bits & 16 ? 0 : ldexp(vec3_max_norm(target), exponent);
    return vec3_sub(vec3_along(target, any, beside), origin);
}

/* A failed call leaves surfaces of zeros, which count as misses. */
static void trace_paths(const room *own, room_paths *paths) {
    const snell_query query = {.threads = 1};
    memset(paths->surfaces, 0, sizeof paths->surfaces);
    if (own->is_double) {
        snell_hit64 hits[ROOM_PATHS];
        if (snell_trace64(own->scene, paths->rays, hits, ROOM_PATHS, &query) == SNELL_OK) {
            snell_find_surfaces64(own->scene, paths->rays, hits, paths->surfaces, ROOM_PATHS,
                                  &query);
        }
        return;
    }
    snell_ray rays[ROOM_PATHS];
    snell_hit hits[ROOM_PATHS];
    for (size_t i = 0; i < ROOM_PATHS; i++) {
        rays[i] = (snell_ray){.tmax = INFINITY};
        vec3_to_floats(vec3_from_doubles(paths->rays[i].origin), rays[i].origin);
        vec3_to_floats(vec3_from_doubles(paths->rays[i].direction), rays[i].direction);
    }
    if (snell_trace(own->scene, rays, hits, ROOM_PATHS, &query) == SNELL_OK) {
        snell_find_surfaces(own->scene, rays, hits, paths->surfaces, ROOM_PATHS, &query);
    }
}

size_t bounce_in_room(const room *own, rng *random, room_paths *paths) {
    for (size_t i = 0; i < ROOM_PATHS; i++) {
        const snell_surface *surface = &paths->surfaces[i];
        const vec3 origin =
            surface->clearance > 0 ? origin_beside(own, surface, SNELL_BACK) : own->inside;
        paths->rays[i] = (snell_ray64){.tmax = INFINITY};
        vec3_to_doubles(origin, paths->rays[i].origin);
        vec3_to_doubles(choose_direction(own, random, origin, vec3_from_floats(surface->normal)),
                        paths->rays[i].direction);
    }
    trace_paths(own, paths);
    size_t escapes = 0;
    for (size_t i = 0; i < ROOM_PATHS; i++) {
        const vec3 direction = vec3_from_doubles(paths->rays[i].direction);
        const double outward = vec3_dot(vec3_from_floats(paths->surfaces[i].normal), direction);
        escapes += !(paths->surfaces[i].clearance > 0) ||
                   (own->is_convex && outward < -0x1p-10 * vec3_max_norm(direction));
    }
    return escapes;
}
