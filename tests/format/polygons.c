/* Triangles cover a polygon exactly when none is turned over and their areas sum to the shoelace
 * formula's. */
#include "io/mesh/polygon.h"
#include "render/studio.h"
#include "support/random.h"

enum { LARGE = 40000 };

typedef struct outline {
    uint32_t count;
    double points[LARGE + 8][2];
} outline;

static outline shape;

static void add(double x, double y) {
    shape.points[shape.count][0] = x;
    shape.points[shape.count++][1] = y;
}

/* The sweep takes only what runs anticlockwise. */
static size_t check_sweep(uint32_t start, double twice_area) {
    static snl_point2 corners[COUNT(shape.points)];
    static snl_triple triangles[COUNT(shape.points)];
    for (uint32_t i = 0; i < shape.count; i++) {
        const double *point = shape.points[(start + i) % shape.count];
        corners[i] = (snl_point2){twice_area < 0 ? -point[0] : point[0], point[1]};
    }
    assert_ok(snl_triangulate(corners, shape.count, triangles));
    double sum = 0;
    size_t empty = 0;
    for (size_t i = 0; i < shape.count - 2; i++) {
        const uint32_t *at = triangles[i].at;
        const double area = orient_2d(corners[at[0]], corners[at[1]], corners[at[2]]);
        assert_true(area >= 0);
        sum += area;
        empty += area == 0;
    }
    assert_near(sum, fabs(twice_area), 1e-9 * fabs(twice_area));
    return empty;
}

/* Returns the number of triangles without area. `sign` mirrors the polygon. */
static size_t check_cut(uint32_t start, double sign) {
    snl_mesh mesh = {0};
    double expected = 0;
    for (uint32_t i = 0; i < shape.count; i++) {
        const double *point = shape.points[(start + i) % shape.count];
        const double *next = shape.points[(start + i + 1) % shape.count];
        expected += point[0] * next[1] - point[1] * next[0];
        assert_ok(SNL_APPEND(mesh.positions, (vec3){7, point[0], sign * point[1]}));
        assert_ok(i >= 2 ? SNL_APPEND(mesh.triangles, (snl_triple){{0, i - 1, i}}) : SNELL_OK);
    }
    assert_ok(SNL_APPEND(mesh.fans, (snl_fan){0, (uint32_t)shape.count - 2, 0}));
    assert_ok(snl_recut_concave_fans(&mesh));
    double sum = 0;
    size_t empty = 0;
    for (size_t i = 0; i < shape.count - 2; i++) {
        vec3 corners[3];
        assert_true(mesh_corners(&mesh, i, corners));
        double area = triangle_cross(corners).x * (expected < 0 ? -sign : sign);
        assert_true(area >= 0);
        sum += area;
        empty += area == 0;
    }
    assert_near(sum, fabs(expected), 1e-9 * fabs(expected));
    snl_free_mesh(&mesh);
    return empty + check_sweep(start, expected);
}

static size_t check_from_every_corner(const double (*points)[2], uint32_t count) {
    shape.count = count;
    memcpy(shape.points, points, count * sizeof *points);
    size_t empty = 0;
    for (uint32_t start = 0; start < count; start++) {
        empty += check_cut(start, 1) + check_cut(start, -1);
    }
    return empty;
}

static void small_concave_polygons(void **state) {
    (void)state;
    const double dart[][2] = {{0, 0}, {2, 1}, {4, 0}, {2, 4}};
    const double ell[][2] = {{0, 0}, {2, 0}, {2, 1}, {1, 1}, {1, 2}, {0, 2}};
    const double straight_corners[][2] = {{0, 0}, {1, 0}, {2, 0}, {2, 1},
                                          {2, 2}, {1, 2}, {0, 2}, {0, 1}};
    const double holed[][2] = {{0, 0}, {4, 0}, {4, 4}, {0, 4}, {0, 0},
                               {1, 1}, {1, 3}, {3, 3}, {3, 1}, {1, 1}};
    const double two_holes[][2] = {{0, 0}, {1, 1}, {1, 2}, {2, 2}, {2, 1}, {1, 1}, {0, 0}, {6, 0},
                                   {5, 1}, {4, 1}, {4, 2}, {5, 2}, {5, 1}, {6, 0}, {6, 3}, {0, 3}};
    const double stuttering[][2] = {{0, 0}, {2, 0}, {2, 0}, {2, 1}, {1, 1},
                                    {1, 1}, {1, 2}, {0, 2}, {0, 0}};
    assert_int_equal(check_from_every_corner(dart, COUNT(dart)), 0);
    assert_int_equal(check_from_every_corner(ell, COUNT(ell)), 0);
    assert_int_equal(check_from_every_corner(straight_corners, COUNT(straight_corners)), 0);
    assert_int_equal(check_from_every_corner(holed, COUNT(holed)), 0);
    assert_int_equal(check_from_every_corner(two_holes, COUNT(two_holes)), 0);
    (void)check_from_every_corner(stuttering, COUNT(stuttering));
}

static void random_stars_with_holes(void **state) {
    (void)state;
    rng random = {5};
    for (int round = 0; round < 2000; round++) {
        int count = random_integer(&random, 8, 30);
        shape.count = 0;
        for (int side = 1; side >= -1; side -= 2) {
            double radius = side > 0 ? 60 : 20;
            add(radius, 0);
            for (int i = 1; i < count; i++) {
                double reach = radius * random_between(&random, 0.6, 1.3);
                add(rint(reach * cos(2 * M_PI * i / count)),
                    side * rint(reach * sin(2 * M_PI * i / count)));
            }
            add(radius, 0);
        }
        (void)check_cut((uint32_t)random_below(&random, shape.count), 1);
    }
}

static void a_large_comb_star_and_spiral(void **state) {
    (void)state;
    shape.count = 0;
    for (int i = 0; i < LARGE; i++) {
        add(floor(i / 2.0), (i + 1) / 2 % 2 ? 1000 : 1);
    }
    add(LARGE, 0);
    add(-1, 0);
    (void)check_cut(0, 1);
    for (uint32_t i = 0; i < shape.count; i++) {
        const double along = shape.points[i][0];
        const double up = shape.points[i][1] > 1 ? LARGE : shape.points[i][1];
        shape.points[i][0] = along + up; /* with long teeth, on the slant */
        shape.points[i][1] = up - along;
    }
    assert_int_equal(check_cut(0, 1), 0);

    shape.count = 0;
    for (int i = 0; i < LARGE; i++) {
        add((1 + i % 2) * cos(2 * M_PI * i / LARGE), (1 + i % 2) * sin(2 * M_PI * i / LARGE));
    }
    (void)check_cut(0, 1);

    shape.count = 0;
    for (int i = 0; i < LARGE; i++) {
        double angle = 0.05 * (i < LARGE / 2 ? i : LARGE - 1 - i);
        double radius = angle + (i < LARGE / 2 ? 13 : 10);
        add(radius * cos(angle), radius * sin(angle));
    }
    (void)check_cut(0, 1);
}

/* Each hole is joined to the rim at a corner, or by an edge that is run both ways. Once the plate
 * is turned, its straight edges are straight only to within a rounding. */
static void plates_with_many_holes_at_any_angle(void **state) {
    (void)state;
    static const double hole[][2] = {{1, 0}, {1, 1}, {1, 3}, {3, 3}, {3, 1}, {1, 1},
                                     {1, 0}, {4, 0}, {4, 1}, {5, 1}, {4, 0}};
    enum { HOLES = 40 };
    for (int degrees = 0; degrees < 360; degrees += 3) {
        shape.count = 0;
        for (int i = 0; i < HOLES; i++) {
            for (size_t j = 0; j < COUNT(hole); j++) {
                add(6 * i + hole[j][0], hole[j][1]);
            }
        }
        add(6 * HOLES, 0);
        add(6 * HOLES, 4);
        add(0, 4);
        add(0, 0);
        const double cosine =
            degrees % 45 ? cos(degrees * M_PI / 180) : rint(cos(degrees * M_PI / 180));
        const double sine =
            degrees % 45 ? sin(degrees * M_PI / 180) : rint(sin(degrees * M_PI / 180));
        for (uint32_t i = 0; i < shape.count; i++) {
            const double x = shape.points[i][0];
            shape.points[i][0] = cosine * x - sine * shape.points[i][1];
            shape.points[i][1] = sine * x + cosine * shape.points[i][1];
        }
        (void)check_sweep(0, (cosine * cosine + sine * sine) * HOLES * (48 - 8 - 1));
    }
}

static void a_polygon_that_crosses_itself_still_gives_its_triangles(void **state) {
    (void)state;
    snell_world *world =
        load_text("bow.obj", "v 0 0 0\nv 1 1 0\nv 1 0 0\nv 0 1 0\nf 1 2 3 4\nf 1 1 1 1 1\n");
    assert_int_equal(snell_world_describe(world).triangles, 5);
    snell_world_destroy(world);
}

/* Swapping two neighbouring corners makes a small loop. The triangles may stray by about its size.
 */
static void a_small_loop_spoils_little(void **state) {
    (void)state;
    enum { CORNERS = 200 };
    snl_point2 corners[CORNERS];
    snl_triple triangles[CORNERS];
    for (int swapped = 0; swapped < CORNERS; swapped++) {
        for (int i = 0; i < CORNERS; i++) {
            const int place = i + (i == swapped) - (i == (swapped + 1) % CORNERS);
            const double angle = 2 * M_PI * place / CORNERS;
            const double radius = 1 + 0.6 * cos(5 * angle);
            corners[i] = (snl_point2){radius * cos(angle), radius * sin(angle)};
        }
        assert_ok(snl_triangulate(corners, CORNERS, triangles));
        double area = 0;
        for (int i = 0; i < CORNERS - 2; i++) {
            const uint32_t *at = triangles[i].at;
            area += fabs(orient_2d(corners[at[0]], corners[at[1]], corners[at[2]])) / 2;
        }
        assert_near(area, M_PI * (1 + 0.6 * 0.6 / 2), 0.03);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(small_concave_polygons),
        cmocka_unit_test(random_stars_with_holes),
        cmocka_unit_test(a_large_comb_star_and_spiral),
        cmocka_unit_test(plates_with_many_holes_at_any_angle),
        cmocka_unit_test(a_small_loop_spoils_little),
        cmocka_unit_test(a_polygon_that_crosses_itself_still_gives_its_triangles),
    };
    return run_test_array(tests);
}
