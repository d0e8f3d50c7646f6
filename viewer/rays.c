/* One pixel's tree of rays, and the steps of any one ray. */
#include "steps.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>

enum { MOST_RAYS = 1000 };

void answer_steps(exchange *call) {
    double numbers[8];
    get_numbers(call, "ray", 8, numbers);
    const uint32_t flags = get_switches(call);
    const built_stage *built = get_stage(call);
    if (!built) {
        return;
    }
    float narrow[8];
    for (int i = 0; i < 8; i++) {
        narrow[i] = fabs(numbers[i]) > FLT_MAX ? copysignf(INFINITY, numbers[i] < 0 ? -1 : 1)
                                               : (float)numbers[i];
    }
    snell_ray ray = {
        {narrow[0], narrow[1], narrow[2]}, narrow[3], {narrow[4], narrow[5], narrow[6]}, narrow[7]};
    const step_source source = {snell_stage_scene(built->stage, NULL), built->stage,
                                call->app->options.world};
    reply_json(call, json_traversal(&source, &ray, flags));
}

static json_t *json_named(const char *name, uint32_t id) {
    return name ? json_pack("{ss sI}", "name", name, "id", (json_int_t)id) : json_null();
}

static json_t *json_ray(const snell_world *world, const snell_explained_ray *ray) {
    static const char *const kinds[] = {"camera", "shadow", "reflected", "refracted", "onward"};
    static const char *const lights[] = {"light", "automatic light", "area light", "sky light"};
    const snell_ray *traced = &ray->ray;
    const snell_identity *hit = &ray->identity;
    return json_pack(
        "{ss sI so so so sb so so so sf sf so so so so}", "kind", kinds[ray->kind], "parent",
        ray->parent == SNELL_NONE ? (json_int_t)-1 : (json_int_t)ray->parent, "traced",
        json_sprintf("%.9g,%.9g,%.9g,%.9g,%.9g,%.9g,%.9g,%.9g", traced->origin[0],
                     traced->origin[1], traced->origin[2], traced->tmin, traced->direction[0],
                     traced->direction[1], traced->direction[2], traced->tmax),
        "start", JSON_TRIPLE(ray->start), "end", JSON_TRIPLE(ray->end), "escapes", ray->escapes,
        "object", json_named(snell_world_object_name(world, hit->object), hit->object), "material",
        json_named(snell_world_material_name(world, hit->material), hit->material), "medium",
        json_named(snell_world_material_name(world, ray->medium), ray->medium), "ior", ray->ior,
        "fresnel", ray->fresnel, "weight", JSON_TRIPLE(ray->weight), "radiance",
        JSON_TRIPLE(ray->radiance), "throughput", JSON_TRIPLE(ray->throughput), "light",
        json_sprintf("%s %u", lights[ray->lamp_kind], ray->lamp + 1));
}

void answer_rays(exchange *call) {
    snell_camera camera = get_camera(call);
    snell_render_options options = {.camera = &camera,
                                    .depth = snell_world_settings(call->app->options.world).depth};
    uint32_t width = 0;
    uint32_t height = 0;
    get_size(call, &width, &height);
    uint32_t column = get_whole(call, "column", 0, width - 1);
    uint32_t row = get_whole(call, "row", 0, height - 1);
    const built_stage *built = get_stage(call);
    snell_explained_ray *rays = built ? malloc(MOST_RAYS * sizeof *rays) : NULL;
    size_t count = 0;
    if (!rays) {
        reply_json(call, NULL);
    } else if (succeeded(call, snell_explain_pixel(built->stage, &options, width, height, column,
                                                   row, rays, MOST_RAYS, &count))) {
        json_t *list = json_array();
        for (size_t i = 0; list && i < count && i < MOST_RAYS; i++) {
            /* Parents are named by their places, so none may be left out. */
            if (json_array_append_new(list, json_ray(call->app->options.world, &rays[i])) != 0) {
                break;
            }
        }
        reply_json(call, json_pack("{so sI}", "rays", list, "count", (json_int_t)count));
    }
    free(rays);
}
