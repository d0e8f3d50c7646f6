/* The example scene's meshes, as PLY files with normals. */
#include "example.h"

#include <math.h>

#define TURN 6.283185307179586

enum { MOST_POINTS = 512, SMOOTHINGS = 3, LATHE_STEPS = 96, KNOT_STEPS = 1400, ROPE_STEPS = 72 };

typedef struct vector {
    double x, y, z;
} vector;

typedef struct vertex {
    vector position, normal;
} vertex;

/* A point of an outline that is turned about the y axis. The outline runs anticlockwise, from the
 * axis to the axis. A point that is there twice makes a sharp edge. */
typedef struct outline_point {
    double radius, height;
} outline_point;

typedef struct outline {
    int count;
    outline_point points[MOST_POINTS];
} outline;

static vector along(vector start, vector direction, double distance) {
    return (vector){start.x + distance * direction.x, start.y + distance * direction.y,
                    start.z + distance * direction.z};
}

static vector unit_cross(vector a, vector b) {
    vector cross = {a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x};
    return along((vector){0, 0, 0}, cross,
                 1 / sqrt(cross.x * cross.x + cross.y * cross.y + cross.z * cross.z));
}

/* Writes a grid whose columns close into a ring. The last row may repeat the first. */
static void write_grid(FILE *file, int rows, int columns,
                       vertex (*vertex_at)(const void *shape, int row, int column),
                       const void *shape) {
    fprintf(file,
            "ply\nformat ascii 1.0\nelement vertex %d\nproperty float x\nproperty float y\n"
            "property float z\nproperty float nx\nproperty float ny\nproperty float nz\n"
            "element face %d\nproperty list uchar int vertex_indices\nend_header\n",
            rows * columns, (rows - 1) * columns);
    for (int i = 0; i < rows * columns; i++) {
        vertex at = vertex_at(shape, i / columns, i % columns);
        fprintf(file, "%.6f %.6f %.6f %.5f %.5f %.5f\n", at.position.x, at.position.y,
                at.position.z, at.normal.x, at.normal.y, at.normal.z);
    }
    for (int i = 0; i < (rows - 1) * columns; i++) {
        int next = i - i % columns + (i + 1) % columns;
        fprintf(file, "4 %d %d %d %d\n", i, i + columns, next + columns, next);
    }
}

/* Chaikin's corner cutting. */
static outline smooth(outline shape) {
    for (int round = 0; round < SMOOTHINGS; round++) {
        outline finer = {1, {shape.points[0]}};
        for (int i = 1; i < 2 * shape.count - 1; i++) {
            outline_point near = shape.points[i / 2];
            outline_point far = shape.points[i % 2 ? i / 2 + 1 : i / 2 - 1];
            finer.points[finer.count++] = (outline_point){0.75 * near.radius + 0.25 * far.radius,
                                                          0.75 * near.height + 0.25 * far.height};
        }
        finer.points[finer.count++] = shape.points[shape.count - 1];
        shape = finer;
    }
    return shape;
}

static outline_point outward(const outline *shape, int index) {
    outline_point before = shape->points[index > 0 ? index - 1 : index];
    outline_point after = shape->points[index + 1 < shape->count ? index + 1 : index];
    double length = hypot(after.radius - before.radius, after.height - before.height);
    return (outline_point){(after.height - before.height) / length,
                           (before.radius - after.radius) / length};
}

static vertex lathe_vertex(const void *shape, int row, int column) {
    outline_point point = ((const outline *)shape)->points[row];
    outline_point normal = outward(shape, row);
    double cosine = cos(TURN * column / LATHE_STEPS);
    double sine = sin(TURN * column / LATHE_STEPS);
    return (vertex){{point.radius * cosine, point.height, point.radius * sine},
                    {normal.radius * cosine, normal.height, normal.radius * sine}};
}

/* The liquid reaches a little into the glass, whose higher priority trims it exactly to the wall.
 */
static outline fill(const outline *glass, double level) {
    const double overlap = 0.008;
    outline liquid = {0};
    for (int i = glass->count - 1; glass->points[i].height < level; i--) {
        outline_point normal = outward(glass, i);
        liquid.points[liquid.count++] =
            (outline_point){glass->points[i].radius - overlap * normal.radius,
                            glass->points[i].height - overlap * normal.height};
    }
    outline_point rim = liquid.points[liquid.count - 1];
    liquid.points[liquid.count++] = rim;
    liquid.points[liquid.count++] = (outline_point){0, rim.height};
    return liquid;
}

static void write_drink(FILE *glass_file, FILE *liquid_file, outline rough, double level) {
    outline glass = smooth(rough);
    outline liquid = fill(&glass, level);
    write_grid(glass_file, glass.count, LATHE_STEPS, lathe_vertex, &glass);
    write_grid(liquid_file, liquid.count, LATHE_STEPS, lathe_vertex, &liquid);
}

static vector trefoil(double angle) {
    double radius = 0.62 + 0.27 * cos(3 * angle);
    return (vector){radius * sin(2 * angle), -radius * cos(2 * angle), 0.3 * sin(3 * angle)};
}

/* A rope of six twisted strands around the knot. */
static vector rope(double angle, double around) {
    vector center = trefoil(angle);
    vector tangent = along(trefoil(angle + 1e-4), center, -1);
    vector side = unit_cross(tangent, (vector){0, 0, 1});
    vector over = unit_cross(side, tangent);
    double strand = cos(3 * around + 27 * angle);
    double radius = 0.125 + 0.04 * sqrt(strand * strand + 0.02);
    return along(along(center, side, radius * cos(around)), over, radius * sin(around));
}

static vertex knot_vertex(const void *unused, int row, int column) {
    (void)unused;
    double angle = TURN * (row % KNOT_STEPS) / KNOT_STEPS;
    double around = TURN * column / ROPE_STEPS;
    vector point = rope(angle, around);
    return (vertex){point, unit_cross(along(rope(angle + 1e-5, around), point, -1),
                                      along(rope(angle, around + 1e-5), point, -1))};
}

void write_example_meshes(FILE *const files[EXAMPLE_FILES]) {
    static const outline goblet = {
        22, {{0, 0},        {0.4, 0},      {0.47, 0},    {0.47, 0.035}, {0.2, 0.06},  {0.05, 0.13},
             {0.04, 0.5},   {0.045, 0.9},  {0.16, 1.0},  {0.52, 1.17},  {0.63, 1.55}, {0.53, 2.0},
             {0.455, 2.24}, {0.445, 2.27}, {0.42, 2.27}, {0.428, 2.23}, {0.505, 2.0}, {0.6, 1.55},
             {0.495, 1.2},  {0.18, 1.06},  {0.05, 1.05}, {0, 1.05}}};
    static const outline tumbler = {13,
                                    {{0, 0},
                                     {0.36, 0},
                                     {0.42, 0},
                                     {0.425, 0.06},
                                     {0.5, 1.2},
                                     {0.505, 1.26},
                                     {0.47, 1.26},
                                     {0.465, 1.2},
                                     {0.43, 0.7},
                                     {0.4, 0.26},
                                     {0.39, 0.17},
                                     {0.3, 0.17},
                                     {0, 0.17}}};
    write_drink(files[GOBLET], files[WINE], goblet, 1.62);
    write_drink(files[TUMBLER], files[WATER], tumbler, 0.92);
    write_grid(files[KNOT], KNOT_STEPS + 1, ROPE_STEPS, knot_vertex, NULL);
}
