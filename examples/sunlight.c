/* Hours of direct sun around a mountain, on the shortest day at 47 degrees north. Prints CSV.
 * Coordinates are a survey's, in metres east, north and up, which is why they are doubles. */
#include <math.h>
#include <snell/snell.h>
#include <stdio.h>

enum { CELLS = 64, POSTS = CELLS + 1, TRIANGLES = 2 * CELLS * CELLS, MOMENTS = 24 * 30 };

static double vertices[POSTS * POSTS][3];
static uint32_t triangles[TRIANGLES][3];
static snell_site sites[TRIANGLES];
static double points[TRIANGLES][3], normals[TRIANGLES][3], hours[TRIANGLES];
static double suns[MOMENTS][3], durations[MOMENTS];

static void shape_terrain(void) {
    for (uint32_t row = 0, triangle = 0; row < POSTS; row++) {
        for (uint32_t column = 0; column < POSTS; column++) {
            uint32_t post = row * POSTS + column;
            double from_peak = 100 * hypot(column - 32.0, row - 24.0);
            vertices[post][0] = 600000 + 100.0 * column;
            vertices[post][1] = 5200000 + 100.0 * row;
            vertices[post][2] = 500 + fmax(0, 900 - 0.6 * from_peak);
            for (uint32_t half = 0; row < CELLS && column < CELLS && half < 2; half++) {
                triangles[triangle][0] = post;
                triangles[triangle][1] = post + 1 + half * POSTS;
                triangles[triangle][2] = post + POSTS + 1 - half;
                sites[triangle] =
                    (snell_site){1 / 3.0F, 1 / 3.0F, triangle, 0, SNELL_NONE, SNELL_FRONT};
                triangle++;
            }
        }
    }
}

/* Returns the number of moments at which the sun is up. */
static size_t follow_sun(double latitude, double declination) {
    size_t count = 0;
    for (int moment = 0; moment < MOMENTS; moment++) {
        double hour_angle = acos(-1) * (2 * (moment + 0.5) / MOMENTS - 1);
        double ahead = cos(declination) * cos(hour_angle);
        suns[count][0] = -cos(declination) * sin(hour_angle);
        suns[count][1] = cos(latitude) * sin(declination) - sin(latitude) * ahead;
        suns[count][2] = sin(latitude) * sin(declination) + cos(latitude) * ahead;
        durations[count] = 24.0 / MOMENTS;
        count += suns[count][2] > 0;
    }
    return count;
}

int main(void) {
    const double degree = acos(-1) / 180;
    shape_terrain();
    snell_mesh terrain = {.vertices = vertices,
                          .vertex_count = POSTS * POSTS,
                          .vertex_type = SNELL_DOUBLE,
                          .indices = *triangles,
                          .triangle_count = TRIANGLES};
    snell_exposure day = {.points = *points,
                          .normals = *normals,
                          .point_count = TRIANGLES,
                          .directions = *suns,
                          .weights = durations,
                          .direction_count = follow_sun(47 * degree, -23.44 * degree)};
    snell_builder *builder = NULL;
    snell_scene *scene = NULL;
    /* Safe origins lie just clear of the ground, with no epsilon to choose. */
    if (snell_builder_create(&builder) || snell_add_mesh(builder, &terrain, NULL) ||
        snell_build(builder, NULL, &scene) ||
        snell_safe_origins64(scene, sites, *points, *normals, TRIANGLES, NULL) ||
        snell_find_exposure(scene, &day, hours, NULL, NULL)) {
        fprintf(stderr, "%s\n", snell_last_error());
        return 1;
    }
    puts("east,north,height,hours");
    for (int i = 0; i < TRIANGLES; i++) {
        printf("%.2f,%.2f,%.2f,%.2f\n", points[i][0], points[i][1], points[i][2], hours[i]);
    }
    snell_scene_destroy(scene);
    snell_builder_destroy(builder);
}
