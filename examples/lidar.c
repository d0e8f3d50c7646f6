/* One turn of a 16-beam lidar in a hall with a pillar. Prints the returns as CSV. */
#include <math.h>
#include <snell/snell.h>
#include <stdio.h>

enum { BEAMS = 16, STEPS = 900, RAYS = BEAMS * STEPS };

static snell_ray rays[RAYS];
static snell_hit hits[RAYS];
static double points[RAYS][3];
static float normals[RAYS][3];

int main(void) {
    const double degree = acos(-1) / 180;
    for (int beam = 0; beam < BEAMS; beam++) {
        for (int step = 0; step < STEPS; step++) {
            double up = (2 * beam - 15) * degree;
            double around = 360.0 * step / STEPS * degree;
            /* The direction has unit length, so t is the range, and tmin and tmax its limits. */
            rays[beam * STEPS + step] =
                (snell_ray){.origin = {0, 0, 1.5F},
                            .direction = {cos(up) * cos(around), cos(up) * sin(around), sin(up)},
                            .tmin = 0.3F,
                            .tmax = 25};
        }
    }

    snell_box hall = {{-10, -6, 0}, {30, 6, 4}};
    snell_cone pillar = {{4, 0, 0}, 0.5F, {4, 0, 4}, 0.5F};
    snell_builder *builder = NULL;
    snell_scene *scene = NULL;
    if (snell_builder_create(&builder) ||
        snell_add_boxes(builder, &(snell_box_set){.boxes = &hall, .count = 1}, NULL) ||
        snell_add_cones(builder, &(snell_cone_set){.cones = &pillar, .count = 1}, NULL) ||
        snell_build(builder, NULL, &scene) || snell_trace(scene, rays, hits, RAYS, NULL) ||
        snell_find_hit_points(scene, rays, hits, (double *)points, (float *)normals, RAYS, NULL)) {
        fprintf(stderr, "%s\n", snell_last_error());
        return 1;
    }

    puts("x,y,z,range,intensity,beam,geometry");
    for (int i = 0; i < RAYS; i++) {
        if (hits[i].primitive != SNELL_NONE) {
            const double *point = points[i];
            const float *normal = normals[i];
            const float *way = rays[i].direction;
            float cosine = fabsf(normal[0] * way[0] + normal[1] * way[1] + normal[2] * way[2]);
            printf("%.4f,%.4f,%.4f,%.4f,%.4f,%d,%u\n", point[0], point[1], point[2], hits[i].t,
                   cosine, i / STEPS, hits[i].geometry);
        }
    }
    snell_scene_destroy(scene);
    snell_builder_destroy(builder);
}
