#include "soup.h"

#include <stdlib.h>

float to_coordinate(double value) {
    return (float)lesser(greater(value, -SNELL_MAX_COORDINATE), SNELL_MAX_COORDINATE);
}

void to_coordinates(vec3 point, float coordinates[3]) {
    coordinates[0] = to_coordinate(point.x);
    coordinates[1] = to_coordinate(point.y);
    coordinates[2] = to_coordinate(point.z);
}

/* A list is full when its count is zero or a power of two. */
static void *make_room(void *list, size_t count, size_t size) {
    if ((count & (count - 1)) != 0) {
        return list;
    }
    void *longer = realloc(list, (count ? 2 * count : 1) * size);
    if (!longer) {
        abort();
    }
    return longer;
}

void add_triangle(soup *shapes, vec3 first, vec3 second, vec3 third) {
    shapes->triangles = make_room(shapes->triangles, shapes->triangle_count, sizeof(triangle));
    triangle *added = &shapes->triangles[shapes->triangle_count++];
    to_coordinates(first, added->corners[0]);
    to_coordinates(second, added->corners[1]);
    to_coordinates(third, added->corners[2]);
}

void add_sphere(soup *shapes, vec3 center, double radius) {
    shapes->spheres = make_room(shapes->spheres, shapes->sphere_count, sizeof(snell_sphere));
    snell_sphere *added = &shapes->spheres[shapes->sphere_count++];
    to_coordinates(center, added->center);
    added->radius = to_coordinate(radius);
}

void add_box(soup *shapes, vec3 lower, vec3 upper) {
    shapes->boxes = make_room(shapes->boxes, shapes->box_count, sizeof(snell_box));
    snell_box *added = &shapes->boxes[shapes->box_count++];
    to_coordinates(lower, added->lower);
    to_coordinates(upper, added->upper);
}

void add_parallelogram(soup *shapes, vec3 corner, vec3 side, vec3 other_side) {
    vec3 opposite = vec3_add(vec3_add(corner, side), other_side);
    add_triangle(shapes, corner, vec3_add(corner, side), opposite);
    add_triangle(shapes, corner, opposite, vec3_add(corner, other_side));
}

void add_cube(soup *shapes, vec3 lower, double size) {
    const vec3 edges[3] = {{size, 0, 0}, {0, size, 0}, {0, 0, size}};
    for (int axis = 0; axis < 3; axis++) {
        vec3 next = edges[(axis + 1) % 3];
        vec3 last = edges[(axis + 2) % 3];
        add_parallelogram(shapes, lower, last, next);
        add_parallelogram(shapes, vec3_add(lower, edges[axis]), next, last);
    }
}

void free_soup(soup *shapes) {
    free(shapes->triangles);
    free(shapes->spheres);
    free(shapes->boxes);
    *shapes = (soup){0};
}

size_t list_parts(const soup *shapes, part parts[MAX_PARTS]) {
    size_t split = shapes->first_mesh_size;
    const part all[MAX_PARTS] = {{PART_MESH, 0, split},
                                 {PART_SPHERES, 0, shapes->sphere_count},
                                 {PART_MESH, split, shapes->triangle_count - split},
                                 {PART_BOXES, 0, shapes->box_count}};
    size_t count = 0;
    for (size_t i = 0; i < MAX_PARTS; i++) {
        if (all[i].count > 0) {
            parts[count++] = all[i];
        }
    }
    return count;
}

static snell_status add_part(snell_builder *builder, const soup *shapes, part run) {
    if (run.kind == PART_SPHERES) {
        snell_sphere_set set = {.spheres = shapes->spheres, .count = run.count};
        return snell_add_spheres(builder, &set, NULL);
    }
    if (run.kind == PART_BOXES) {
        snell_box_set set = {.boxes = shapes->boxes, .count = run.count};
        return snell_add_boxes(builder, &set, NULL);
    }
    snell_mesh mesh = {.vertices = shapes->triangles + run.first,
                       .vertex_count = 3 * run.count,
                       .triangle_count = run.count};
    return snell_add_mesh(builder, &mesh, NULL);
}

snell_status build_soup(const soup *shapes, const snell_build_options *options,
                        snell_scene **scene) {
    part parts[MAX_PARTS];
    size_t count = list_parts(shapes, parts);
    snell_builder *builder = NULL;
    snell_status status = snell_builder_create(&builder);
    for (size_t i = 0; i < count && status == SNELL_OK; i++) {
        status = add_part(builder, shapes, parts[i]);
    }
    if (status == SNELL_OK) {
        status = snell_build(builder, options, scene);
    }
    snell_builder_destroy(builder);
    return status;
}
