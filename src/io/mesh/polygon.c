#include "io/mesh/polygon.h"

#include <stdlib.h>
#include <string.h>

typedef struct scratch {
    SNL_LIST(snl_point2) outline;
    SNL_LIST(snl_triple) pattern;
    SNL_LIST(snl_triple) fan;
} scratch;

static uint32_t fan_corner(const snl_triple *fan, size_t corner) {
    return corner < 2 ? fan[0].at[corner] : fan[corner - 2].at[2];
}

/* The sum of the fan's vector areas. False if a corner is not finite. */
static bool find_normal(const snl_mesh *mesh, snl_fan fan, vec3 *normal) {
    *normal = (vec3){0, 0, 0};
    for (size_t i = 0; i < fan.triangle_count; i++) {
        vec3 corners[3];
        if (!mesh_corners(mesh, fan.first_triangle + i, corners)) {
            return false;
        }
        *normal = vec3_add(*normal, triangle_cross(corners));
    }
    return point_is_finite(*normal);
}

/* Drops the normal's largest axis, so that the outline is exact and runs anticlockwise. */
static void flatten(const snl_mesh *mesh, snl_fan fan, vec3 normal, snl_point2 *outline) {
    int axis = 0;
    while (axis < 2 && fabs(point_on_axis(normal, axis)) < vec3_max_norm(normal)) {
        axis++;
    }
    double sign = point_on_axis(normal, axis) < 0 ? -1 : 1;
    for (size_t i = 0; i < fan.triangle_count + 2; i++) {
        vec3 point =
            mesh->positions.items[fan_corner(mesh->triangles.items + fan.first_triangle, i)];
        outline[i] = (snl_point2){point_on_axis(point, (axis + 1) % 3),
                                  sign * point_on_axis(point, (axis + 2) % 3)};
    }
}

static bool is_convex(const snl_point2 *outline, size_t count) {
    for (size_t i = 0; i < count; i++) {
        size_t next = i + 1 < count ? i + 1 : 0;
        if (orient_2d(outline[i ? i - 1 : count - 1], outline[i], outline[next]) <= 0) {
            return false;
        }
    }
    return true;
}

static void apply_pattern(scratch *space, snl_triple *triangles, size_t count) {
    memcpy(space->fan.items, triangles, count * sizeof *triangles);
    for (size_t i = 0; i < count; i++) {
        for (int corner = 0; corner < 3; corner++) {
            triangles[i].at[corner] =
                fan_corner(space->fan.items, space->pattern.items[i].at[corner]);
        }
    }
}

static snell_status recut(snl_mesh *mesh, snl_fan fan, scratch *space) {
    size_t corner_count = fan.triangle_count + 2;
    vec3 normal;
    if (!find_normal(mesh, fan, &normal)) {
        return SNELL_OK;
    }
    SNL_REQUIRE(SNL_RESERVE(space->outline, corner_count));
    flatten(mesh, fan, normal, space->outline.items);
    if (is_convex(space->outline.items, corner_count)) {
        return SNELL_OK;
    }
    SNL_REQUIRE(SNL_RESERVE(space->pattern, fan.triangle_count));
    SNL_REQUIRE(SNL_RESERVE(space->fan, fan.triangle_count));
    SNL_REQUIRE(
        snl_triangulate(space->outline.items, (uint32_t)corner_count, space->pattern.items));
    apply_pattern(space, mesh->triangles.items + fan.first_triangle, fan.triangle_count);
    if (mesh->normal_triangles.count) {
        apply_pattern(space, mesh->normal_triangles.items + fan.first_triangle, fan.triangle_count);
    }
    if (mesh->uv_triangles.count) {
        apply_pattern(space, mesh->uv_triangles.items + fan.first_triangle, fan.triangle_count);
    }
    return SNELL_OK;
}

snell_status snl_recut_concave_fans(snl_mesh *mesh) {
    scratch space = {0};
    snell_status status = SNELL_OK;
    for (size_t i = 0; i < mesh->fans.count && status == SNELL_OK; i++) {
        const snl_fan fan = mesh->fans.items[i];
        status = fan.triangle_count > 1 ? recut(mesh, fan, &space) : SNELL_OK;
    }
    free(space.outline.items);
    free(space.pattern.items);
    free(space.fan.items);
    return status;
}
