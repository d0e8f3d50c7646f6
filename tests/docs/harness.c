/* Gives the manual's C fragments the names that they use. STATEMENTS or FUNCTIONS names the file of
 * one. A fragment may ignore a status, so the last errors are checked afterwards. */
#include <snell/render.h>
#include <snell/snell.h>

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum { COUNT = 20000 }; /* enough to be shared among threads */

snell_builder *builder;
snell_scene *scene;
snell_stage *stage;
snell_ray ray = {.origin = {0.25F, 0.25F, 1}, .direction = {0, 0, -1}, .tmax = INFINITY};
snell_ray rays[COUNT];
snell_hit hit, hits[COUNT];
size_t count = COUNT;

static void require(bool holds) {
    if (!holds) {
        printf("failed: %s%s\n", snell_last_error(), snell_render_last_error());
        exit(1);
    }
}

#ifdef FUNCTIONS
#include FUNCTIONS
#endif

static void run_fragment(void) {
#ifdef STATEMENTS
#include STATEMENTS
#endif
#ifdef FUNCTIONS
    snell_query query = {.threads = 2, .run_tasks = run_tasks};
    require(!snell_trace(scene, rays, hits, count, &query));
    require(hits[0].t == 1 && hits[COUNT - 1].t == 1);
#endif
}

int main(void) {
    float corners[] = {0, 0, 0, 1, 0, 0, 0, 1, 0};
    snell_mesh mesh = {.vertices = corners, .vertex_count = 3, .triangle_count = 1};
    require(!snell_builder_create(&builder) && !snell_add_mesh(builder, &mesh, NULL) &&
            !snell_build(builder, NULL, &scene) && !snell_trace(scene, &ray, &hit, 1, NULL));
    for (size_t i = 0; i < count; i++) {
        rays[i] = ray;
    }

    snell_world *world = NULL;
    require(!snell_world_load("model.obj", NULL, &world) &&
            !snell_stage_build(world, NULL, &stage));

    run_fragment();
    require(!*snell_last_error() && !*snell_render_last_error());
    snell_stage_destroy(stage);
    snell_world_destroy(world);
    snell_scene_destroy(scene);
    snell_builder_destroy(builder);
}
