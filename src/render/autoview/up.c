/* Which way is up in a model whose file does not say. */
#include "render/autoview/view.h"

/* The share of the model's underside, for a given up, that is nearly level and lies within this
 * share of its height. */
static double level_share(const snl_view_search *search, vec3 up, double height) {
    const snl_probe *probe = search->probe;
    snl_probe_side(search, vec3_scale(up, -1), (vec3){1, 0, 0});
    size_t level = 0;
    for (size_t i = 0; i < probe->count; i++) {
        level += probe->hits[i].t < (1 + height) * extent_along(search, up) &&
                 fabs(vec3_dot(vec3_from_floats(probe->surfaces[i].normal), up)) > 0.8;
    }
    return (double)level / (double)probe->count;
}

/* The model's height, for an up of y or z, over its lesser width. */
static double relief(const snl_view_search *search, vec3 up) {
    const vec3 size = bounds_size(search->bounds);
    return extent_along(search, up) / lesser(size.x, up.z > 0 ? size.y : size.z);
}

/* A base is flat and has no twin on top, which tells it from the cut sides of a terrain. */
static bool has_base(const snl_view_search *search, vec3 up) {
    return level_share(search, up, 0.05) > 0.5 &&
           level_share(search, vec3_scale(up, -1), 0.05) < 0.1;
}

/* Things on a ground. A cupboard is also shallow along z and flat at the back, but it has a base to
 * stand on. */
static bool has_ground_across_z(const snl_view_search *search) {
    const vec3 z = {0, 0, 1};
    return relief(search, z) > 0.01 && relief(search, z) < 0.6 &&
           level_share(search, z, 0.8) > 0.75 && level_share(search, (vec3){0, 1, 0}, 0.05) < 0.1;
}

/* A sheet that has one height at each place, or a solid with such a top and a flat base. Only a
 * shallow one may have an irregular outline, since a steep one could as well be a scan of a face.
 */
static bool is_height_field(const snl_view_search *search, vec3 up) {
    const snl_probe *probe = search->probe;
    const double height = extent_along(search, up);
    snl_probe_side(search, up, (vec3){1, 0, 0});
    size_t hits = 0;
    size_t sheet = 0;
    size_t solid = 0;
    for (size_t i = 0; i < probe->count; i++) {
        if (is_hit(&probe->hits[i])) {
            const vec3 top = vec3_from_doubles(probe->surfaces[i].position);
            const vec3 under = vec3_along(top, up, -height / 1000);
            const double depth = snl_free_distance(probe, under, vec3_scale(up, -1));
            const double to_base = vec3_dot(vec3_sub(under, search->bounds.lower), up);
            const double tilt = fabs(vec3_dot(vec3_from_floats(probe->surfaces[i].normal), up));
            hits++;
            sheet += isinf(depth) != 0;
            solid += fabs(depth - to_base) < height / 1000 && tilt < 0.99999;
        }
    }
    const double coverage = (double)hits / (double)probe->count;
    const bool is_shallow = relief(search, up) < 0.35;
    if ((double)sheet > 0.97 * (double)hits) {
        return coverage > (is_shallow ? 0.3 : 0.9);
    }
    return coverage > 0.97 && relief(search, up) < 0.6 && (double)solid > 0.6 * (double)hits;
}

vec3 snl_guess_up(const snl_view_search *search) {
    const vec3 y = {0, 1, 0};
    const vec3 z = {0, 0, 1};
    const vec3 size = bounds_size(search->bounds);
    if (size.x == 0 || size.y == 0 || size.z == 0) {
        return search->up; /* a flat sheet is as likely a wall or a picture */
    }
    /* A slope is a height field along both, so the axis along which it is thinner comes first. */
    const vec3 axes[] = {size.y <= size.z ? y : z, size.y <= size.z ? z : y};
    for (int i = 0; i < 2; i++) {
        if (is_height_field(search, axes[i])) {
            return has_base(search, search->up) ? search->up : axes[i];
        }
    }
    return has_ground_across_z(search) ? z : search->up;
}
