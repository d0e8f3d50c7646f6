#include "hard_rays.h"

#include <float.h>

static vec3 corner_of(const triangle *shape, size_t index) {
    return vec3_from_floats(shape->corners[index % 3]);
}

static vec3 along_axis(size_t axis, double length) {
    return (vec3){axis % 3 == 0 ? length : 0, axis % 3 == 1 ? length : 0,
                  axis % 3 == 2 ? length : 0};
}

static vec3 random_axis(rng *random) {
    size_t choice = random_below(random, 6);
    return along_axis(choice, choice < 3 ? 1 : -1);
}

/* A triangle to aim at: one of the soup's, one tangent to a sphere, or three corners of a box. */
static triangle pick_triangle(rng *random, const soup *shapes) {
    size_t index =
        random_below(random, shapes->triangle_count + shapes->sphere_count + shapes->box_count);
    if (index < shapes->triangle_count) {
        return shapes->triangles[index];
    }
    index -= shapes->triangle_count;
    triangle stand_in;
    if (index < shapes->sphere_count) {
        const snell_sphere *sphere = &shapes->spheres[index];
        vec3 outward = random_one_in(random, 2) ? random_axis(random) : random_direction(random);
        vec3 touch = vec3_along(vec3_from_floats(sphere->center), outward, sphere->radius);
        to_coordinates(touch, stand_in.corners[0]);
        for (int i = 1; i < 3; i++) {
            vec3 tangent = vec3_cross(outward, random_lattice_point(random, 1));
            to_coordinates(vec3_along(touch, tangent, sphere->radius), stand_in.corners[i]);
        }
        return stand_in;
    }
    const snell_box *box = &shapes->boxes[index - shapes->sphere_count];
    for (int i = 0; i < 9; i++) {
        stand_in.corners[i / 3][i % 3] =
            (random_one_in(random, 2) ? box->lower : box->upper)[i % 3];
    }
    return stand_in;
}

static double size_of(const triangle *shape) {
    vec3 first = corner_of(shape, 0);
    return greater(greater(vec3_max_norm(vec3_sub(corner_of(shape, 1), first)),
                           vec3_max_norm(vec3_sub(corner_of(shape, 2), first))),
                   greater(0x1p-20 * vec3_max_norm(first), FLT_TRUE_MIN));
}

static vec3 in_plane(const triangle *shape, size_t start, double u, double v) {
    vec3 first = corner_of(shape, start);
    vec3 point = vec3_along(first, vec3_sub(corner_of(shape, start + 1), first), u);
    return vec3_along(point, vec3_sub(corner_of(shape, start + 2), first), v);
}

vec3 pick_point(rng *random, const triangle *shape) {
    size_t start = random_below(random, 3);
    double u = random_between(random, 0, 1);
    switch (random_below(random, 7)) {
    case 0:
    case 1:
        return corner_of(shape, start);
    case 2:
        return in_plane(shape, start, 0.5, 0);
    case 3:
        return in_plane(shape, start, u, 0);
    case 4:
        return in_plane(shape, start, u, (0.5 - u) * random_power_of_two(random, -26, -12));
    case 5:
        return in_plane(shape, start, 0.25, 0.25);
    default:
        return in_plane(shape, start, u, random_between(random, 0, 1 - u));
    }
}

snell_ray make_ray(vec3 origin, vec3 direction) {
    snell_ray ray = {.tmax = INFINITY};
    to_coordinates(origin, ray.origin);
    double excess = greater(1, vec3_max_norm(direction) / SNELL_MAX_COORDINATE);
    to_coordinates(vec3_scale(direction, excess > 1 ? ldexp(0.5, -ilogb(excess)) : 1),
                   ray.direction);
    return ray;
}

static vec3 rounded(vec3 point) {
    float coordinates[3];
    to_coordinates(point, coordinates);
    return vec3_from_floats(coordinates);
}

/* The origin is rounded first, so that the direction makes up for it. */
static snell_ray ray_between(vec3 origin, vec3 target) {
    return make_ray(origin, vec3_sub(target, rounded(origin)));
}

static vec3 pick_origin(rng *random, const soup *shapes, const triangle *shape, vec3 target) {
    double size = size_of(shape);
    double distance = size * random_power_of_two(random, -2, random_one_in(random, 4) ? 40 : 4);
    double u = random_integer(random, -3, 3);
    triangle other = pick_triangle(random, shapes);
    switch (random_below(random, 8)) {
    case 0:
        return (vec3){0, 0, 0};
    case 1:
        return pick_point(random, &other);
    case 2:
        return in_plane(shape, 0, u, random_integer(random, -3, 3));
    case 3:
        return vec3_along(in_plane(shape, 0, u, 2 - u), random_direction(random), 0x1p-18 * size);
    case 4:
        return vec3_along(target, random_axis(random), distance);
    case 5:
        return vec3_along(target, random_lattice_point(random, 2), distance);
    default:
        return vec3_along(target, random_direction(random), distance);
    }
}

/* On a lattice, an origin that is half a float's spacing from zero puts t half-way between two
 * floats, and a far smaller step on another axis then moves it by less than a double can show. */
static void disturb_zeros(rng *random, float point[3], double size) {
    for (int axis = 0; axis < 3; axis++) {
        if (point[axis] == 0) {
            double step = random_one_in(random, 3) ? random_power_of_two(random, -110, -50)
                                                   : random_power_of_two(random, -25, -22);
            point[axis] = (float)(ldexp(step, ilogb(size)) * random_integer(random, -3, 3));
        }
    }
}

static void disturb(rng *random, snell_ray *ray, double size) {
    size_t axis = random_below(random, 3);
    switch (random_below(random, 10)) {
    case 0:
        ray->origin[axis] = nudge(random, ray->origin[axis], 2);
        break;
    case 1:
        ray->direction[axis] = nudge(random, ray->direction[axis], 2);
        break;
    case 2:
    case 3:
        disturb_zeros(random, ray->origin, size);
        break;
    case 4:
        disturb_zeros(random, ray->direction, size);
        break;
    case 5:
        for (int i = 0; i < 3; i++) {
            ray->direction[i] = ray->direction[i] == 0 ? -0.0F : ray->direction[i];
        }
        break;
    default:
        break;
    }
}

/* 0 keeps the length, and 1 makes a unit vector; others set the largest component's exponent. */
static double pick_length(rng *random) {
    size_t choice = random_below(random, 8);
    return choice < 4 ? 0 : choice < 6 ? 1 : random_power_of_two(random, -149, 58);
}

static void set_length(snell_ray *ray, double length) {
    vec3 direction = vec3_from_floats(ray->direction);
    double largest = vec3_max_norm(direction);
    if (length > 0 && largest > 0) {
        double factor = length == 1 ? 1 / vec3_length(direction) : ldexp(length, -ilogb(largest));
        to_coordinates(vec3_scale(direction, factor), ray->direction);
        ray->tmax = (float)(ray->tmax / factor);
    }
}

/* Puts an end of the interval on the hit, or on the float beside it. */
static void pin_interval(rng *random, snell_ray *ray, const triangle *shape, bool may_go_back) {
    snell_ray line = *ray;
    line.tmin = may_go_back ? -INFINITY : 0;
    float t = 1;
    float u = 0;
    float v = 0;
    snell_intersect_triangle(&line, shape->corners[0], shape->corners[1], shape->corners[2], &t, &u,
                             &v);
    size_t ends = random_below(random, 4);
    ray->tmin = ends & 1 ? nudge(random, t, 1) : line.tmin;
    ray->tmax = ends & 2 ? nudge(random, t, 1) : line.tmax;
}

void spoil_ray(rng *random, snell_ray *ray) {
    const float beyond[] = {NAN, INFINITY, -INFINITY, -FLT_MAX,
                            nextafterf(SNELL_MAX_COORDINATE, INFINITY)};
    float value = beyond[random_below(random, COUNT(beyond))];
    size_t axis = random_below(random, 3);
    switch (random_below(random, 6)) {
    case 0:
        ray->origin[axis] = value;
        break;
    case 1:
        ray->direction[axis] = value;
        break;
    case 2:
        ray->direction[0] = ray->direction[1] = ray->direction[2] = 0;
        ray->direction[axis] = -0.0F;
        break;
    case 3:
        ray->tmin = NAN;
        break;
    case 4:
        ray->tmax = NAN;
        break;
    default:
        ray->tmin = FLT_MAX;
        ray->tmax = -FLT_MAX;
    }
}

static snell_ray make_lone_ray(rng *random, const soup *shapes) {
    triangle shape = pick_triangle(random, shapes);
    vec3 target = pick_point(random, &shape);
    snell_ray ray = ray_between(pick_origin(random, shapes, &shape, target), target);
    if (random_one_in(random, 8)) {
        ray = make_ray(target, random_direction(random));
    } else if (random_one_in(random, 8)) {
        ray =
            make_ray(vec3_from_floats(ray.origin), vec3_scale(vec3_from_floats(ray.direction), -1));
        ray.tmin = -INFINITY;
    }
    disturb(random, &ray, size_of(&shape));
    set_length(&ray, pick_length(random));
    if (random_one_in(random, 2)) {
        pin_interval(random, &ray, &shape, random_one_in(random, 2));
    }
    if (random_one_in(random, 32)) {
        spoil_ray(random, &ray);
    }
    return ray;
}

typedef enum bundle_kind { FROM_POINT, TO_POINT, PARALLEL, LOOSE, BUNDLE_KINDS } bundle_kind;

typedef struct bundle {
    bundle_kind kind;
    triangle focus;
    vec3 shift; /* from the focus to the shared point, or from each target to its origin */
    double length;
    bool narrow, disturbed, pinned, spoiled;
} bundle;

static bundle choose_bundle(rng *random, const soup *shapes) {
    bundle chosen;
    chosen.kind = (bundle_kind)random_below(random, BUNDLE_KINDS);
    chosen.focus = pick_triangle(random, shapes);
    vec3 corner = corner_of(&chosen.focus, 0);
    chosen.shift = vec3_sub(pick_origin(random, shapes, &chosen.focus, corner), corner);
    if (!random_one_in(random, 3)) {
        double distance = ldexp(1, ilogb(size_of(&chosen.focus)) + random_integer(random, 1, 8));
        vec3 heading = vec3_scale(random_axis(random), 4);
        chosen.shift = vec3_scale(vec3_add(heading, random_lattice_point(random, 1)), distance);
    }
    chosen.length = random_one_in(random, 2) ? pick_length(random) : 0;
    chosen.narrow = random_one_in(random, 3);
    chosen.disturbed = random_one_in(random, 4);
    chosen.pinned = random_one_in(random, 2);
    chosen.spoiled = random_one_in(random, 6);
    return chosen;
}

static snell_ray aim_in_bundle(rng *random, const bundle *common, vec3 target) {
    vec3 shared = rounded(vec3_add(corner_of(&common->focus, 0), common->shift));
    if (common->kind == FROM_POINT) {
        return ray_between(shared, target);
    }
    if (common->kind == TO_POINT) {
        double behind = 0.25 * random_integer(random, 0, 4);
        snell_ray ray = ray_between(vec3_along(target, vec3_sub(target, shared), behind), shared);
        ray.tmax = 1;
        return ray;
    }
    vec3 origin = vec3_add(target, common->shift);
    if (common->kind == PARALLEL) {
        return make_ray(origin, vec3_scale(common->shift, -1));
    }
    vec3 scatter = random_in_cube(random, vec3_max_norm(common->shift) / 32);
    return ray_between(vec3_add(origin, scatter), target);
}

static void make_bundle(rng *random, const soup *shapes, snell_ray *rays, size_t count) {
    bundle common = choose_bundle(random, shapes);
    triangle shape = common.focus;
    for (size_t i = 0; i < count; i++) {
        if (!common.narrow && i % 16 == 0) {
            shape = pick_triangle(random, shapes);
        }
        rays[i] = aim_in_bundle(random, &common, pick_point(random, &shape));
        if (common.disturbed) {
            disturb(random, &rays[i], size_of(&shape));
        }
        set_length(&rays[i], common.length);
        if (common.pinned) {
            pin_interval(random, &rays[i], &shape, false);
        }
        if (common.spoiled && random_one_in(random, 24)) {
            spoil_ray(random, &rays[i]);
        }
    }
}

void make_hard_rays(rng *random, const soup *shapes, snell_ray *rays, size_t count) {
    for (size_t first = 0; first < count; first += RUN_LENGTH) {
        size_t length = count - first < RUN_LENGTH ? count - first : RUN_LENGTH;
        if (first / RUN_LENGTH % 4 != 3) {
            make_bundle(random, shapes, rays + first, length);
            continue;
        }
        for (size_t i = 0; i < length; i++) {
            rays[first + i] = make_lone_ray(random, shapes);
        }
    }
}

void make_inner_rays(rng *random, const soup *shapes, snell_ray *rays, size_t count) {
    enum { NEIGHBOURS = 16 };
    double radius = vec3_length(corner_of(&shapes->triangles[0], 0));
    vec3 origin = {0, 0, 0};
    size_t first = 0;
    for (size_t i = 0; i < count; i++) {
        if (i % RUN_LENGTH == 0 || i / RUN_LENGTH % 2 == 1) {
            origin = random_in_cube(random, radius / 4);
            first = random_below(random, shapes->triangle_count - NEIGHBOURS);
        }
        rays[i] =
            ray_between(origin, pick_point(random, &shapes->triangles[first + i % NEIGHBOURS]));
    }
}

void make_picture_rays(rng *random, const soup *shapes, bool parallel, size_t width,
                       snell_ray *rays, size_t count) {
    triangle focus = pick_triangle(random, shapes);
    triangle other = pick_triangle(random, shapes);
    vec3 center = corner_of(&focus, 0);
    double size = size_of(&focus) + vec3_max_norm(vec3_sub(corner_of(&other, 0), center));
    size_t axis = random_below(random, 3);
    vec3 back = vec3_scale(vec3_add(along_axis(axis, 4), random_lattice_point(random, 1)), size);
    /* A power of two, so that many rays meet a lattice's edges. */
    double pixel = ldexp(1, ilogb(size) - ilogb(sqrt((double)count)) + 1);
    size_t middle_column = width / 2;
    size_t middle_row = count / width / 2;
    for (size_t i = 0; i < count; i++) {
        size_t row = i / width;
        double x = (double)(i % width) - (double)middle_column;
        double y = (double)row - (double)middle_row;
        vec3 target = vec3_add(along_axis(axis + 1, x * pixel), along_axis(axis + 2, y * pixel));
        target = vec3_add(center, target);
        rays[i] = parallel ? make_ray(vec3_add(target, back), vec3_scale(back, -1))
                           : ray_between(vec3_add(center, back), target);
    }
}
