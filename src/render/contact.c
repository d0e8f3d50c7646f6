#include "render/contact.h"

/* On a coarse mesh, whole triangles face away from a light that their normals still face, and their
 * edges would show as stairs. So shadow rays start from the curved surface, taken as the blend of
 * the tangent planes at the corners (Hanika, "Hacking the Shadow Terminator", 2021). */
static double bulge_height(const vec3 corners[3], const vec3 normals[3], const double weights[3]) {
    vec3 first = vec3_sub(corners[1], corners[0]);
    vec3 second = vec3_sub(corners[2], corners[0]);
    vec3 point = vec3_along(vec3_scale(first, weights[1]), second, weights[2]);
    return weights[0] * greater(-vec3_dot(point, normals[0]), 0) +
           weights[1] * greater(vec3_dot(vec3_sub(first, point), normals[1]), 0) +
           weights[2] * greater(vec3_dot(vec3_sub(second, point), normals[2]), 0);
}

static void interpolate_normal(const snl_mesh *mesh, uint32_t triangle, const double weights[3],
                               snl_contact *contact) {
    const uint32_t *vertices = mesh->triangles.items[triangle].at;
    const uint32_t *indices =
        mesh->normal_triangles.count ? mesh->normal_triangles.items[triangle].at : vertices;
    if (indices[0] == SNELL_NONE) {
        return;
    }
    vec3 corners[3];
    vec3 normals[3];
    vec3 sum = {0, 0, 0};
    for (int i = 0; i < 3; i++) {
        corners[i] = mesh->positions.items[vertices[i]];
        normals[i] = vec3_from_floats(mesh->normals.items[indices[i]].xyz);
        sum = vec3_along(sum, normals[i], weights[i]);
    }
    double square = vec3_dot(sum, sum);
    if (square == 0) {
        return;
    }
    double side = vec3_dot(sum, contact->facing) < 0 ? -1 : 1;
    for (int i = 0; i < 3; i++) {
        normals[i] = vec3_scale(normals[i], side);
    }
    contact->shading = vec3_scale(sum, side / sqrt(square));
    contact->lift = vec3_scale(contact->shading, bulge_height(corners, normals, weights));
}

static rgb interpolate_color(const snl_mesh *mesh, uint32_t triangle, const double weights[3]) {
    if (mesh->triangle_colors.count) {
        return mesh->triangle_colors.items[triangle];
    }
    rgb sum = {0, 0, 0};
    for (int i = 0; i < 3; i++) {
        rgb color = mesh->vertex_colors.items[mesh->triangles.items[triangle].at[i]];
        sum += color * (float)weights[i];
    }
    return sum;
}

void snl_interpolate_contact(const snl_mesh *mesh, uint32_t triangle, const snell_hit *hit,
                             snl_contact *contact) {
    const double weights[3] = {greater(1.0 - hit->u - hit->v, 0), hit->u, hit->v};
    if (mesh->normals.count) {
        interpolate_normal(mesh, triangle, weights, contact);
    }
    if (mesh->vertex_colors.count || mesh->triangle_colors.count) {
        rgb color = interpolate_color(mesh, triangle, weights);
        contact->color = mesh_material(mesh, triangle) ? contact->color * color : color;
    }
}

static bool floor_is_odd(double value) {
    int64_t whole = fabs(value) < 0x1p62 ? (int64_t)value : 0;
    return (whole - ((double)whole > value)) & 1;
}

bool snl_is_on_odd_square(const snell_stage *stage, const snl_contact *contact, bool curved) {
    vec3 point =
        vec3_scale(vec3_add(contact->position, stage->origin), contact->finish->checker_frequency);
    /* A face that lies across an axis may lie in the wall between two cubes, where rounding would
     * pick the colour. That axis is left out. */
    double across = curved ? 2 : 1 - 0x1p-20;
    vec3 normal = vec3_abs(contact->facing);
    return (normal.x < across && floor_is_odd(point.x)) ^
           (normal.y < across && floor_is_odd(point.y)) ^
           (normal.z < across && floor_is_odd(point.z));
}
