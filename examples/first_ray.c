#include <snell/snell.h>
#include <stdio.h>

int main(void) {
    float corners[] = {0, 0, 0, 1, 0, 0, 0, 1, 0};
    snell_mesh mesh = {.vertices = corners, .vertex_count = 3, .triangle_count = 1};
    snell_ray ray = {.origin = {0.25F, 0.25F, 1}, .direction = {0, 0, -1}, .tmax = 100};
    snell_builder *builder;
    snell_scene *scene;
    snell_hit hit;
    if (snell_builder_create(&builder) || snell_add_mesh(builder, &mesh, NULL) ||
        snell_build(builder, NULL, &scene) || snell_trace(scene, &ray, &hit, 1, NULL)) {
        puts(snell_last_error());
        return 1;
    }
    printf("triangle %u at t = %g\n", hit.primitive, hit.t); /* triangle 0 at t = 1 */
    snell_scene_destroy(scene);
    snell_builder_destroy(builder);
}
