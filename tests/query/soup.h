/* A test scene as plain lists of shapes. */
#ifndef SNELL_TESTS_QUERY_SOUP_H
#define SNELL_TESTS_QUERY_SOUP_H

#include "base/vec3.h"
#include "support/count.h"

#include <snell/snell.h>

typedef struct triangle {
    float corners[3][3];
} triangle;

typedef struct soup {
    triangle *triangles;
    snell_sphere *spheres;
    snell_box *boxes;
    size_t triangle_count, sphere_count, box_count;
    size_t first_mesh_size; /* the triangles after these make a second mesh; 0: only one mesh */
} soup;

/* The nearest float within the limit on coordinates. */
float to_coordinate(double value);
void to_coordinates(vec3 point, float coordinates[3]);

void add_triangle(soup *shapes, vec3 first, vec3 second, vec3 third);
void add_sphere(soup *shapes, vec3 center, double radius);
void add_box(soup *shapes, vec3 lower, vec3 upper);

/* Two triangles that share the diagonal from `corner`. */
void add_parallelogram(soup *shapes, vec3 corner, vec3 side, vec3 other_side);

/* Twelve triangles that face outward. */
void add_cube(soup *shapes, vec3 lower, double size);

void free_soup(soup *shapes);

typedef enum part_kind { PART_MESH, PART_SPHERES, PART_BOXES } part_kind;

/* One geometry of the scene: a run of one of the soup's lists. */
typedef struct part {
    part_kind kind;
    size_t first, count;
} part;

enum { MAX_PARTS = 4 };

/* Lists the geometries in the order of their ids. The spheres lie between the two meshes, so
 * that ties go both ways. */
size_t list_parts(const soup *shapes, part parts[MAX_PARTS]);

snell_status build_soup(const soup *shapes, const snell_build_options *options,
                        snell_scene **scene);

#endif
