#include "render/chart.h"

#include "world/elementary.h"

bool snl_corner_uvs(const snl_mesh *mesh, size_t triangle, int set, snl_uv corners[3]) {
    const snl_triple *triangles =
        mesh->uv_triangles.count ? mesh->uv_triangles.items : mesh->triangles.items;
    for (int i = 0; i < 3; i++) {
        const uint32_t index = triangles[triangle].at[i];
        if (index >= mesh->uvs[set].count) {
            return false;
        }
        corners[i] = mesh->uvs[set].items[index];
    }
    return true;
}

static snl_chart chart_triangle(const snl_sight *sight, const snl_part *part, int set) {
    const snell_hit *hit = sight->hit;
    const uint32_t triangle = part_member(part, hit->primitive);
    snl_uv uvs[3];
    if (!snl_corner_uvs(part->mesh, triangle, set, uvs)) {
        return (snl_chart){0};
    }
    vec3 corners[3];
    (void)mesh_corners(part->mesh, triangle, corners);
    const vec3 first = placed_vector(sight->stage, hit, vec3_sub(corners[1], corners[0]));
    const vec3 second = placed_vector(sight->stage, hit, vec3_sub(corners[2], corners[0]));
    vec3 normal = vec3_cross(first, second);
    normal = vec3_scale(normal, 1 / vec3_dot(normal, normal));
    /* The gradients of the second and the third corner's weights. */
    const vec3 slopes[2] = {vec3_cross(second, normal), vec3_cross(normal, first)};
    const double values[2][3] = {{uvs[0].u, uvs[1].u, uvs[2].u}, {uvs[0].v, uvs[1].v, uvs[2].v}};
    snl_chart chart;
    for (int i = 0; i < 2; i++) {
        const double rises[2] = {values[i][1] - values[i][0], values[i][2] - values[i][0]};
        chart.uv[i] = values[i][0] + rises[0] * hit->u + rises[1] * hit->v;
        chart.slopes[i] = vec3_along(vec3_scale(slopes[0], rises[0]), slopes[1], rises[1]);
    }
    return chart;
}

/* The image's middle faces +z. */
static snl_chart chart_sphere(vec3 normal, double radius) {
    const double level = greater(sqrt(normal.x * normal.x + normal.z * normal.z), 1e-9);
    const vec3 east = {normal.z / level, 0, -normal.x / level};
    return (snl_chart){
        {0.5 + snl_atan2(normal.x, normal.z) / (2 * SNL_PI), snl_atan2(level, normal.y) / SNL_PI},
        {vec3_scale(east, 1 / (2 * SNL_PI * radius * level)),
         vec3_scale(vec3_cross(east, normal), 1 / (SNL_PI * radius))}};
}

static snl_chart chart_box(vec3 normal, vec3 point, snl_bounds box) {
    vec3 axes[2];
    box_face_axes(normal, axes);
    snl_chart chart;
    for (int i = 0; i < 2; i++) {
        chart.slopes[i] = vec3_scale(axes[i], 1 / vec3_dot(vec3_abs(axes[i]), bounds_size(box)));
        chart.uv[i] = 0.5 + vec3_dot(chart.slopes[i], vec3_sub(point, bounds_center(box)));
    }
    return chart;
}

snl_chart snl_find_chart(const snl_sight *sight, int set) {
    const snl_part *part = part_at(sight->stage, sight->hit);
    if (part->kind > SNL_BOX) {
        return part->mesh ? chart_triangle(sight, part, set) : (snl_chart){0};
    }
    const double *numbers = sight->stage->world->solids[part->kind]
                                .items[part_member(part, sight->hit->primitive)]
                                .numbers;
    const vec3 normal = vec3_from_floats(sight->surface->normal);
    if (part->kind == SNL_SPHERE) {
        return chart_sphere(normal, numbers[3]);
    }
    return chart_box(normal,
                     vec3_add(vec3_from_doubles(sight->surface->position), sight->stage->origin),
                     (snl_bounds){vec3_from_doubles(numbers), vec3_from_doubles(numbers + 3)});
}

snl_chart snl_map_chart(const snl_chart *chart, const snell_texture *texture) {
    snl_chart mapped;
    for (size_t i = 0; i < 2; i++) {
        const float *row = texture->matrix + 3 * i;
        mapped.uv[i] = row[0] * chart->uv[0] + row[1] * chart->uv[1] + row[2];
        mapped.slopes[i] =
            vec3_along(vec3_scale(chart->slopes[0], row[0]), chart->slopes[1], row[1]);
    }
    return mapped;
}
