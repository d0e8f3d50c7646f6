#include "render/contact.h"

static const uint32_t *normal_indices(const snl_mesh *mesh, uint32_t triangle) {
    return mesh->normal_triangles.count ? mesh->normal_triangles.items[triangle].at
                                        : mesh->triangles.items[triangle].at;
}

static vec3 blend_normals(const snl_mesh *mesh, const uint32_t indices[3],
                          const double weights[3]) {
    vec3 sum = {0, 0, 0};
    for (int i = 0; i < 3; i++) {
        sum = vec3_along(sum, vec3_from_floats(mesh->normals.items[indices[i]].xyz), weights[i]);
    }
    return sum;
}

/* On a coarse mesh, whole triangles face away from a light that their normals still face, and their
 * edges would show as stairs. So shadow rays start from the curved surface, taken as the blend of
 * the tangent planes at the corners (Hanika, "Hacking the Shadow Terminator", 2021). */
vec3 snl_find_lift(const snl_contact *contact) {
    const snl_mesh *mesh = contact->smooth_mesh;
    const double *weights = contact->weights;
    const uint32_t *indices = normal_indices(mesh, contact->triangle);
    const uint32_t *vertices = mesh->triangles.items[contact->triangle].at;
    double side = vec3_dot(blend_normals(mesh, indices, weights), contact->facing) < 0 ? -1 : 1;
    vec3 corners[3];
    vec3 point = {0, 0, 0};
    for (int i = 0; i < 3; i++) {
        corners[i] =
            vec3_sub(mesh->positions.items[vertices[i]], mesh->positions.items[vertices[0]]);
        point = vec3_along(point, corners[i], weights[i]);
    }
    double height = 0;
    for (int i = 0; i < 3; i++) {
        vec3 normal = vec3_from_floats(mesh->normals.items[indices[i]].xyz);
        height += weights[i] * greater(side * vec3_dot(vec3_sub(corners[i], point), normal), 0);
    }
    return vec3_scale(contact->shading, height);
}

static void interpolate_normal(const snl_mesh *mesh, uint32_t triangle, snl_contact *contact) {
    const uint32_t *indices = normal_indices(mesh, triangle);
    if (indices[0] == SNELL_NONE || indices[1] == SNELL_NONE || indices[2] == SNELL_NONE) {
        return;
    }
    vec3 sum = blend_normals(mesh, indices, contact->weights);
    double square = vec3_dot(sum, sum);
    if (square > 0) {
        double side = vec3_dot(sum, contact->facing) < 0 ? -1 : 1;
        contact->shading = vec3_scale(sum, side / sqrt(square));
        contact->smooth_mesh = mesh;
        contact->triangle = triangle;
    }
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
    vec3_to_doubles((vec3){greater(1.0 - hit->u - hit->v, 0), hit->u, hit->v}, contact->weights);
    if (mesh->normals.count) {
        interpolate_normal(mesh, triangle, contact);
    }
    if (mesh->vertex_colors.count || mesh->triangle_colors.count) {
        rgb color = interpolate_color(mesh, triangle, contact->weights);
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
