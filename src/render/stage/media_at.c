/* A point is inside the media that a ray from it leaves without having entered. */
#include "render/stage/stage.h"

enum { PROBES = 5 };

static snl_media media_along(const snell_stage *stage, vec3 point, vec3 direction) {
    snl_media entered = {0};
    uint16_t left[SNL_MAX_NESTING];
    int left_count = 0;
    for (snell_ray ray = make_ray(point, direction, INFINITY); left_count < SNL_MAX_NESTING;) {
        snell_hit hit;
        snell_surface surface;
        (void)snell_trace(stage->scene, &ray, &hit, 1, &snl_on_this_thread);
        if (!is_hit(&hit)) {
            break;
        }
        (void)snell_find_surfaces(stage->scene, &ray, &hit, &surface, 1, &snl_on_this_thread);
        uint16_t medium = material_at(stage, &hit)->medium;
        if (medium != SNL_AIR) {
            bool entering = vec3_dot(vec3_from_floats(surface.normal), direction) <= 0;
            uint16_t before = entered.count;
            (void)snl_cross_surface(&entered, stage->media.items, medium, entering);
            if (!entering && entered.count == before) {
                left[left_count++] = medium;
            }
        }
        ray = ray_beyond(ray, &hit);
    }
    snl_media inside = {0};
    while (left_count) { /* what is left last was entered first */
        (void)snl_cross_surface(&inside, stage->media.items, left[--left_count], true);
    }
    return inside;
}

snl_media snl_find_media_at(const snell_stage *stage, vec3 point) {
    /* No plane has more than three of these on one side, nor are they in line with likely edges. */
    static const vec3 directions[PROBES] = {{0.53, 0.61, 0.59},
                                            {-0.53, -0.61, -0.59},
                                            {0.67, -0.71, -0.23},
                                            {-0.67, 0.71, 0.23},
                                            {0.19, 0.43, -0.89}};
    if (stage->media.count == 1) {
        return (snl_media){0};
    }
    /* The back of an open sheet adds a medium to some probes, and a hole takes one from some. The
     * answer with the second fewest media withstands one of each. */
    snl_media fewest = media_along(stage, point, directions[0]);
    snl_media second = {.count = UINT16_MAX};
    for (int i = 1; i < PROBES; i++) {
        snl_media found = media_along(stage, point, directions[i]);
        if (found.count < second.count) {
            second = found.count < fewest.count ? fewest : found;
            fewest = found.count < fewest.count ? found : fewest;
        }
    }
    return second;
}
