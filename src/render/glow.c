/* Chooses the few points that stand for all glowing surfaces. Many small sparks are spread over the
 * surfaces in proportion to power, and then gathered into clusters. Each cluster is a lamp. */
#include "render/texturing.h"
#include "world/elementary.h"

#include <stdlib.h>

enum { SPARKS = 4096, PATCHES = 48, GLOBES = 16, DIMENSIONS = 6 };

typedef struct spark {
    vec3 position, normal;
    vec3 intensity; /* head on */
    double size;    /* the area of a patch's spark, or a globe's radius */
} spark;

typedef SNL_LIST(spark) spark_list;

typedef struct cluster {
    spark *sparks;
    size_t count;
    double urge; /* to split: it grows with power and with extent */
    int dimension;
    double middle;
} cluster;

static double brightness(vec3 color) {
    return color.x + color.y + color.z;
}

static vec3 emission_of(const snell_stage *stage, const snl_shape *shape) {
    const snl_finish *finish = &stage->finishes.items[shape->material];
    return vec3_scale(rgb_widen(snl_mean_emission(finish, shape)), (double)shape->stands_for);
}

typedef struct scattering {
    const snell_stage *stage;
    double spark_power;
    spark_list patches, globes;
} scattering;

/* Quarters a triangle until each piece is about one spark's worth. */
static snell_status scatter_triangle(scattering *work, vec3 a, vec3 b, vec3 c, vec3 radiance) {
    vec3 cross = triangle_cross((vec3[]){a, b, c});
    double area = vec3_length(cross) / 2;
    if (area * brightness(radiance) > 2 * work->spark_power) {
        vec3 ab = vec3_scale(vec3_add(a, b), 0.5);
        vec3 bc = vec3_scale(vec3_add(b, c), 0.5);
        vec3 ca = vec3_scale(vec3_add(c, a), 0.5);
        SNL_REQUIRE(scatter_triangle(work, a, ab, ca, radiance));
        SNL_REQUIRE(scatter_triangle(work, ab, b, bc, radiance));
        SNL_REQUIRE(scatter_triangle(work, ca, bc, c, radiance));
        return scatter_triangle(work, ab, bc, ca, radiance);
    }
    spark piece = {vec3_scale(vec3_add(vec3_add(a, b), c), 1.0 / 3), vec3_scale(cross, 0.5 / area),
                   vec3_scale(radiance, area), area};
    return area > 0 ? SNL_APPEND(work->patches, piece) : SNELL_OK;
}

/* As a prism of a few sides. */
static snell_status scatter_cone(scattering *work, const snl_shape *shape, vec3 radiance) {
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
            SNL_REQUIRE(scatter_triangle(work, rim[end][0], rim[end][1], rim[!end][end], radiance));
            if (shape->kind == SNL_CAPPED_CONE) {
                SNL_REQUIRE(scatter_triangle(work, rim[end][0], rim[end][1], ends[end], radiance));
            }
        }
    }
    return SNELL_OK;
}

static snell_status scatter_shape(scattering *work, const snl_shape *shape, vec3 radiance) {
    if (shape->kind == SNL_OPEN_CONE || shape->kind == SNL_CAPPED_CONE) {
        return scatter_cone(work, shape, radiance);
    }
    vec3 corners[8];
    for (unsigned i = 0; i < 8; i++) {
        vec3 corner = shape->kind == SNL_TRIANGLE ? shape->corners[i % 3]
                                                  : bounds_corner(shape_bounds(shape), i);
        corners[i] = vec3_sub(corner, work->stage->origin);
    }
    if (shape->kind == SNL_TRIANGLE) {
        return scatter_triangle(work, corners[0], corners[1], corners[2], radiance);
    }
    if (shape->kind == SNL_SPHERE) {
        spark globe = {.position = bounds_center((snl_bounds){corners[0], corners[7]}),
                       .intensity = vec3_scale(radiance, snl_shape_area(shape) / 4),
                       .size = sphere_radius(shape)};
        return SNL_APPEND(work->globes, globe);
    }
    /* A flat box's two faces are one surface, and neither hides the other. */
    vec3 size = vec3_sub(corners[7], corners[0]);
    radiance = vec3_scale(radiance, size.x > 0 && size.y > 0 && size.z > 0 ? 1 : 0.5);
    for (int i = 0; i < 12; i++) {
        const uint32_t *at = snl_box_triangles[i].at;
        SNL_REQUIRE(
            scatter_triangle(work, corners[at[0]], corners[at[1]], corners[at[2]], radiance));
    }
    return SNELL_OK;
}

/* Three dimensions of position, then three of normal. */
static double spark_coordinate(const spark *point, int dimension) {
    return point_on_axis(dimension < 3 ? point->position : point->normal, dimension % 3);
}

/* Finds the dimension in which the sparks differ most. Normals at right angles count as twice the
 * cluster's width apart, so faces part before each face is divided. */
static cluster make_cluster(spark *sparks, size_t count) {
    snl_bounds spans[2] = {bounds_of_nothing(), bounds_of_nothing()};
    double power = 0;
    for (size_t i = 0; i < count; i++) {
        bounds_include(&spans[0], sparks[i].position);
        bounds_include(&spans[1], sparks[i].normal);
        power += brightness(sparks[i].intensity);
    }
    double width = vec3_max_norm(bounds_size(spans[0]));
    cluster made = {.sparks = sparks, .count = count};
    for (int dimension = 0; dimension < DIMENSIONS; dimension++) {
        snl_bounds span = spans[dimension / 3];
        double extent = point_on_axis(bounds_size(span), dimension % 3);
        extent *= dimension < 3 ? 1 : 2 * width;
        if (power * extent > made.urge) {
            made.urge = power * extent;
            made.dimension = dimension;
            made.middle = point_on_axis(bounds_center(span), dimension % 3);
        }
    }
    return made;
}

/* Returns how many sparks lie below the middle, and moves them to the front. */
static size_t partition(const cluster *whole) {
    size_t below = 0;
    for (size_t i = 0; i < whole->count; i++) {
        if (spark_coordinate(&whole->sparks[i], whole->dimension) < whole->middle) {
            spark moved = whole->sparks[i];
            whole->sparks[i] = whole->sparks[below];
            whole->sparks[below++] = moved;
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
            chosen = clusters[i].urge > clusters[chosen].urge ? i : chosen;
        }
        cluster whole = clusters[chosen];
        if (whole.urge <= 0) {
            break;
        }
        size_t below = partition(&whole);
        if (below == 0 || below == whole.count) {
            clusters[chosen].urge = 0;
            continue;
        }
        for (size_t i = count++; i > chosen + 1; i--) {
            clusters[i] = clusters[i - 1];
        }
        clusters[chosen] = make_cluster(whole.sparks, below);
        clusters[chosen + 1] = make_cluster(whole.sparks + below, whole.count - below);
    }
    return count;
}

/* The lamp must lie on a surface, so it stands at the spark nearest to the cluster's centre. */
static const spark *central_spark(const cluster *group) {
    vec3 sum = {0, 0, 0};
    double power = 0;
    for (size_t i = 0; i < group->count; i++) {
        sum = vec3_along(sum, group->sparks[i].position, brightness(group->sparks[i].intensity));
        power += brightness(group->sparks[i].intensity);
    }
    vec3 center = vec3_scale(sum, 1 / power);
    const spark *nearest = group->sparks;
    for (const spark *other = nearest; other < group->sparks + group->count; other++) {
        if (vec3_length(vec3_sub(other->position, center)) <
            vec3_length(vec3_sub(nearest->position, center))) {
            nearest = other;
        }
    }
    return nearest;
}

static snl_lamp make_lamp(const cluster *group, snl_lamp_kind kind) {
    const spark *central = central_spark(group);
    snl_lamp lamp = {kind, SNL_EVERY_SHIFT, true, .position = central->position,
                     .radius = central->size};
    double area = 0;
    for (const spark *each = group->sparks; each < group->sparks + group->count; each++) {
        double side = vec3_dot(each->normal, central->normal) < 0 ? -1 : 1;
        lamp.intensity = vec3_add(lamp.intensity, each->intensity);
        lamp.normal = vec3_along(lamp.normal, each->normal, side * each->size);
        area += each->size;
    }
    if (kind == SNL_PATCH) {
        lamp.normal = vec3_scale(lamp.normal, 1 / area);
        lamp.radius = sqrt(area / SNL_PI);
    }
    return lamp;
}

static bool is_covered(const snell_stage *stage, const snl_lamp *patch, double side) {
    snell_ray ray = make_ray(patch->position, vec3_scale(patch->normal, side), patch->radius);
    ray.tmin = ray.tmax / 64;
    snell_hit hit;
    (void)snell_trace(stage->scene, &ray, &hit, 1, &snl_on_this_thread);
    return is_hit(&hit) && !finish_at(stage, &hit)->see_through;
}

/* A lamp that hangs just under a ceiling would light it in spots, one for each point. Next to none
 * of that light gets out of the gap, so that side is left dark. */
static void darken_covered_side(const snell_stage *stage, snl_lamp *patch) {
    bool front_covered = is_covered(stage, patch, 1);
    patch->one_sided = front_covered != is_covered(stage, patch, -1);
    patch->normal = vec3_scale(patch->normal, front_covered ? -1 : 1);
}

static snell_status add_lamps(snell_stage *stage, const spark_list *sparks, snl_lamp_kind kind) {
    if (!sparks->count) {
        return SNELL_OK;
    }
    cluster clusters[PATCHES] = {make_cluster(sparks->items, sparks->count)};
    size_t count = split_clusters(clusters, kind == SNL_PATCH ? PATCHES : GLOBES);
    for (size_t i = 0; i < count; i++) {
        snl_lamp lamp = make_lamp(&clusters[i], kind);
        if (kind == SNL_PATCH) {
            lamp.shift = i % SNL_SHIFTS;
            darken_covered_side(stage, &lamp);
        }
        SNL_REQUIRE(SNL_APPEND(stage->glow, lamp));
    }
    return SNELL_OK;
}

/* Returns the sum of radiance times area. The bounced light is radiosity's ambient term (Cohen et
 * al., 1988): that sum spread over all surfaces, and reflected again and again. */
static double measure_glow(snell_stage *stage) {
    vec3 emitted = {0, 0, 0};
    double area = 0;
    double reflecting_area = 0;
    snl_shape shape;
    for (snl_shape_walk walk = snl_walk_surfaces(stage->world); snl_next_shape(&walk, &shape);) {
        double own = snl_shape_area(&shape);
        emitted = vec3_along(emitted, emission_of(stage, &shape), own);
        own *= (double)shape.stands_for;
        reflecting_area +=
            own * brightness(rgb_widen(stage->finishes.items[shape.material].look.color)) / 3;
        area += own;
    }
    double reflectance = lesser(reflecting_area / area, 0.6); /* the series needs a closed room */
    vec3 bounced = vec3_scale(emitted, area > 0 ? reflectance / (1 - reflectance) / area : 0);
    stage->glow_bounce = (rgb){(float)bounced.x, (float)bounced.y, (float)bounced.z};
    stage->mean_glow = area > 0 ? vec3_max_norm(emitted) / area : 0;
    return brightness(emitted);
}

static snell_status gather(snell_stage *stage, scattering *work) {
    snl_shape shape;
    for (snl_shape_walk walk = snl_walk_surfaces(stage->world); snl_next_shape(&walk, &shape);) {
        vec3 radiance = emission_of(stage, &shape);
        SNL_REQUIRE(brightness(radiance) > 0 ? scatter_shape(work, &shape, radiance) : SNELL_OK);
    }
    SNL_REQUIRE(add_lamps(stage, &work->patches, SNL_PATCH));
    return add_lamps(stage, &work->globes, SNL_GLOBE);
}

snell_status snl_gather_glow(snell_stage *stage) {
    scattering work = {.stage = stage, .spark_power = measure_glow(stage) / SPARKS};
    snell_status status = work.spark_power > 0 ? gather(stage, &work) : SNELL_OK;
    free(work.patches.items);
    free(work.globes.items);
    return status;
}
