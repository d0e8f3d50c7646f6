/* The few virtual lights that stand for all area lights in Whitted's method. Many points are spread
 * over the emissive surfaces in proportion to power, and then gathered into clusters, as in
 * Lightcuts (Walter et al. 2005). Each cluster becomes a disc, or for spheres a ball. */
#include "render/material/texture.h"
#include "world/elementary.h"

#include <stdlib.h>

enum { POINTS = 4096, DISCS = 48, BALLS = 16, DIMENSIONS = 6 };

typedef struct light_point {
    vec3 position, normal;
    vec3 intensity; /* head on */
    double size;    /* the area that it stands for, or a sphere's radius */
    float side;     /* as in snl_light */
} light_point;

typedef SNL_LIST(light_point) light_points;

typedef struct cluster {
    light_point *points;
    size_t count;
    double priority; /* to split: it grows with power and with extent */
    int dimension;
    double middle;
} cluster;

static double brightness(vec3 color) {
    return color.x + color.y + color.z;
}

static vec3 emission_of(const snell_stage *stage, const snl_world_shape *shape) {
    const snl_material *material = &stage->materials.items[shape->material];
    return vec3_scale(rgb_widen(snl_mean_emission(material, shape)), (double)shape->stands_for);
}

typedef struct point_spreading {
    const snell_stage *stage;
    double point_power;
    float side; /* of the shape at hand */
    light_points flat, round;
} point_spreading;

/* Quarters a triangle until each piece is about one point's worth. */
static snell_status spread_triangle(point_spreading *work, vec3 a, vec3 b, vec3 c, vec3 radiance) {
    vec3 cross = triangle_cross((vec3[]){a, b, c});
    double area = vec3_length(cross) / 2;
    if (area * brightness(radiance) > 2 * work->point_power) {
        vec3 ab = vec3_scale(vec3_add(a, b), 0.5);
        vec3 bc = vec3_scale(vec3_add(b, c), 0.5);
        vec3 ca = vec3_scale(vec3_add(c, a), 0.5);
        SNL_REQUIRE(spread_triangle(work, a, ab, ca, radiance));
        SNL_REQUIRE(spread_triangle(work, ab, b, bc, radiance));
        SNL_REQUIRE(spread_triangle(work, ca, bc, c, radiance));
        return spread_triangle(work, ab, bc, ca, radiance);
    }
    light_point piece = {vec3_scale(vec3_add(vec3_add(a, b), c), 1.0 / 3),
                         vec3_scale(cross, 0.5 / area), vec3_scale(radiance, area), area,
                         work->side};
    return area > 0 ? SNL_APPEND(work->flat, piece) : SNELL_OK;
}

/* As a prism of a few sides. */
static snell_status spread_cone(point_spreading *work, const snl_world_shape *shape,
                                vec3 radiance) {
    enum { SIDES = 24 };
    const double *cone = shape->solid->numbers;
    const vec3 ends[2] = {vec3_sub(vec3_from_doubles(cone), work->stage->origin),
                          vec3_sub(vec3_from_doubles(cone + 4), work->stage->origin)};
    const vec3 axis = unit_or_zero(vec3_sub(ends[1], ends[0]));
    const vec3 across =
        unit_or_zero(vec3_cross(axis, fabs(axis.x) < 0.5 ? (vec3){1, 0, 0} : (vec3){0, 1, 0}));
    /* Its sides touch the cone from outside, so that the cone does not hide them. */
    const double widening = 1 / snl_turn_by_degrees(180.0 / SIDES).cosine;
    for (int side = 0; side < SIDES; side++) {
        vec3 rim[2][2];
        for (size_t i = 0; i < 4; i++) {
            const snl_turn turn = snl_turn_by_degrees(360.0 / SIDES * (side + (double)(i % 2)));
            const vec3 out =
                vec3_along(vec3_scale(across, turn.cosine), vec3_cross(axis, across), turn.sine);
            rim[i / 2][i % 2] = vec3_along(ends[i / 2], out, cone[i / 2 * 4 + 3] * widening);
        }
        for (int end = 0; end < 2; end++) {
            /* The two ends take their corners in opposite orders, so that all faces point out. */
            const vec3 first = rim[end][end];
            const vec3 second = rim[end][!end];
            SNL_REQUIRE(spread_triangle(work, first, second, rim[!end][end], radiance));
            if (shape->kind == SNL_CAPPED_CONE) {
                SNL_REQUIRE(spread_triangle(work, second, first, ends[end], radiance));
            }
        }
    }
    return SNELL_OK;
}

static snell_status spread_shape(point_spreading *work, const snl_world_shape *shape,
                                 vec3 radiance) {
    const float side = emitting_side(&work->stage->materials.items[shape->material]);
    work->side = shape->mirrored ? -side : side;
    if (shape->kind == SNL_OPEN_CONE || shape->kind == SNL_CAPPED_CONE) {
        return spread_cone(work, shape, radiance);
    }
    vec3 corners[8];
    for (unsigned i = 0; i < 8; i++) {
        vec3 corner = shape->kind == SNL_TRIANGLE ? shape->corners[i % 3]
                                                  : bounds_corner(shape_bounds(shape), i);
        corners[i] = vec3_sub(corner, work->stage->origin);
    }
    if (shape->kind == SNL_TRIANGLE) {
        return spread_triangle(work, corners[0], corners[1], corners[2], radiance);
    }
    if (shape->kind == SNL_SPHERE) {
        light_point ball = {.position = bounds_center((snl_world_bounds){corners[0], corners[7]}),
                            .intensity = vec3_scale(radiance, snl_shape_area(shape) / 4),
                            .size = sphere_radius(shape),
                            work->side};
        return SNL_APPEND(work->round, ball);
    }
    /* A flat box's two faces coincide, so neither hides the other. */
    const vec3 size = vec3_sub(corners[7], corners[0]);
    if (size.x == 0 || size.y == 0 || size.z == 0) {
        radiance = vec3_scale(radiance, side < 0 ? 0 : 0.5);
        work->side = 0;
    }
    for (int i = 0; i < 12; i++) {
        const uint32_t *at = snl_box_triangles[i].at;
        SNL_REQUIRE(
            spread_triangle(work, corners[at[0]], corners[at[1]], corners[at[2]], radiance));
    }
    return SNELL_OK;
}

/* Three dimensions of position, then three of normal. */
static double coordinate_of(const light_point *point, int dimension) {
    return point_on_axis(dimension < 3 ? point->position : point->normal, dimension % 3);
}

/* Finds the dimension in which the points differ most. Normals at right angles count as twice the
 * cluster's width apart, so faces part before each face is divided. */
static cluster make_cluster(light_point *points, size_t count) {
    snl_world_bounds spans[2] = {bounds_of_nothing(), bounds_of_nothing()};
    double power = 0;
    for (size_t i = 0; i < count; i++) {
        bounds_include(&spans[0], points[i].position);
        bounds_include(&spans[1], points[i].normal);
        power += brightness(points[i].intensity);
    }
    double width = vec3_max_norm(bounds_size(spans[0]));
    cluster made = {.points = points, .count = count};
    for (int dimension = 0; dimension < DIMENSIONS; dimension++) {
        snl_world_bounds span = spans[dimension / 3];
        double extent = point_on_axis(bounds_size(span), dimension % 3);
        extent *= dimension < 3 ? 1 : 2 * width;
        if (power * extent > made.priority) {
            made.priority = power * extent;
            made.dimension = dimension;
            made.middle = point_on_axis(bounds_center(span), dimension % 3);
        }
    }
    return made;
}

/* Returns how many points lie below the middle, and moves them to the front. */
static size_t partition(const cluster *whole) {
    size_t below = 0;
    for (size_t i = 0; i < whole->count; i++) {
        if (coordinate_of(&whole->points[i], whole->dimension) < whole->middle) {
            light_point moved = whole->points[i];
            whole->points[i] = whole->points[below];
            whole->points[below++] = moved;
        }
    }
    return below;
}

/* Keeps neighbours next to each other in `clusters`, and returns their number. */
static size_t split_clusters(cluster *clusters, size_t most) {
    size_t count = 1;
    while (count < most) {
        size_t chosen = 0;
        for (size_t i = 1; i < count; i++) {
            chosen = clusters[i].priority > clusters[chosen].priority ? i : chosen;
        }
        cluster whole = clusters[chosen];
        if (whole.priority <= 0) {
            break;
        }
        size_t below = partition(&whole);
        if (below == 0 || below == whole.count) {
            clusters[chosen].priority = 0;
            continue;
        }
        for (size_t i = count++; i > chosen + 1; i--) {
            clusters[i] = clusters[i - 1];
        }
        clusters[chosen] = make_cluster(whole.points, below);
        clusters[chosen + 1] = make_cluster(whole.points + below, whole.count - below);
    }
    return count;
}

/* The light must lie on a surface, so it stands at the point nearest to the cluster's centre. */
static const light_point *central_point(const cluster *group) {
    vec3 sum = {0, 0, 0};
    double power = 0;
    for (size_t i = 0; i < group->count; i++) {
        sum = vec3_along(sum, group->points[i].position, brightness(group->points[i].intensity));
        power += brightness(group->points[i].intensity);
    }
    vec3 center = vec3_scale(sum, 1 / power);
    const light_point *nearest = group->points;
    for (const light_point *other = nearest; other < group->points + group->count; other++) {
        if (vec3_length(vec3_sub(other->position, center)) <
            vec3_length(vec3_sub(nearest->position, center))) {
            nearest = other;
        }
    }
    return nearest;
}

static snl_light make_light(const snell_stage *stage, const cluster *group, snl_light_kind kind) {
    const light_point *central = central_point(group);
    vec3 intensity = {0, 0, 0};
    vec3 normal = {0, 0, 0};
    double area = 0;
    float side = central->side;
    for (const light_point *each = group->points; each < group->points + group->count; each++) {
        const bool opposed = vec3_dot(each->normal, central->normal) < 0;
        intensity = vec3_add(intensity, each->intensity);
        normal = vec3_along(normal, each->normal, opposed ? -each->size : each->size);
        area += each->size;
        side = each->side == (opposed ? -side : side) ? side : 0;
    }
    const double radius = kind == SNL_DISC_LIGHT ? sqrt(area / SNL_PI) : central->size;
    snl_light light =
        snl_make_light(stage, kind, central->position, radius, intensity, SNL_VIRTUAL);
    vec3_to_floats(vec3_scale(normal, 1 / area), light.first);
    light.side = side;
    light.source = SNELL_LAMP_OF_GLOW;
    light.number = (uint32_t)stage->clusters.count;
    return light;
}

static bool is_covered(const snell_stage *stage, const snl_light *disc, double side) {
    snell_ray ray =
        make_ray(vec3_scale(vec3_from_floats(disc->position), stage->unit),
                 vec3_scale(vec3_from_floats(disc->first), side), disc->size * stage->unit);
    ray.tmin = ray.tmax / 64;
    snell_hit hit;
    (void)snell_trace(stage->scene, &ray, &hit, 1, &snl_on_this_thread);
    return is_hit(&hit) && !material_at(stage, &hit)->see_through;
}

static snell_status add_clusters(snell_stage *stage, const light_points *points,
                                 snl_light_kind kind) {
    if (!points->count) {
        return SNELL_OK;
    }
    cluster clusters[DISCS] = {make_cluster(points->items, points->count)};
    size_t count = split_clusters(clusters, kind == SNL_DISC_LIGHT ? DISCS : BALLS);
    for (size_t i = 0; i < count; i++) {
        snl_light light = make_light(stage, &clusters[i], kind);
        if (kind == SNL_DISC_LIGHT && light.side == 0) {
            /* A two-sided panel just under a ceiling would light it in spots, one for each disc.
             * Next to none of that light gets out of the gap, so that side is left dark. */
            light.side = (float)(is_covered(stage, &light, -1) - is_covered(stage, &light, 1));
        }
        SNL_REQUIRE(light.power > 0 ? SNL_APPEND(stage->clusters, light) : SNELL_OK);
    }
    return SNELL_OK;
}

/* Returns the sum of radiance times area. The bounced light is radiosity's ambient term (Cohen et
 * al., 1988): that sum spread over all surfaces, and reflected again and again. */
static double measure_emission(snell_stage *stage) {
    vec3 emitted = {0, 0, 0};
    double area = 0;
    double reflecting_area = 0;
    snl_world_shape shape;
    for (snl_shape_walk walk = snl_walk_surfaces(stage->world); snl_next_shape(&walk, &shape);) {
        double own = snl_shape_area(&shape);
        emitted = vec3_along(emitted, emission_of(stage, &shape), own);
        own *= (double)shape.stands_for;
        reflecting_area +=
            own *
            rgb_mean(rgb_from_floats(stage->materials.items[shape.material].parameters.color));
        area += own;
    }
    double reflectance = lesser(reflecting_area / area, 0.6); /* the series needs a closed room */
    vec3 bounced = vec3_scale(emitted, area > 0 ? reflectance / (1 - reflectance) / area : 0);
    stage->bounced_emission = vec3_narrow(bounced);
    stage->mean_emission = area > 0 ? vec3_max_norm(emitted) / area : 0;
    return brightness(emitted);
}

static snell_status gather(snell_stage *stage, point_spreading *work) {
    snl_world_shape shape;
    for (snl_shape_walk walk = snl_walk_surfaces(stage->world); snl_next_shape(&walk, &shape);) {
        vec3 radiance = emission_of(stage, &shape);
        SNL_REQUIRE(brightness(radiance) > 0 ? spread_shape(work, &shape, radiance) : SNELL_OK);
    }
    SNL_REQUIRE(add_clusters(stage, &work->flat, SNL_DISC_LIGHT));
    return add_clusters(stage, &work->round, SNL_BALL_LIGHT);
}

snell_status snl_cluster_area_lights(snell_stage *stage) {
    point_spreading work = {.stage = stage, .point_power = measure_emission(stage) / POINTS};
    snell_status status = work.point_power > 0 ? gather(stage, &work) : SNELL_OK;
    free(work.flat.items);
    free(work.round.items);
    return status;
}
