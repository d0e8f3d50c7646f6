#include "render/texturing.h"

#include "render/chart.h"

/* The fourth lane is 1 - alpha. */
static rgb mesh_color(const snl_mesh *mesh, uint32_t triangle, const snell_hit *hit) {
    if (mesh->triangle_colors.count) {
        return mesh->triangle_colors.items[triangle];
    }
    const float weights[3] = {(float)greater(1.0 - hit->u - hit->v, 0), hit->u, hit->v};
    rgb sum = {0, 0, 0};
    for (int i = 0; i < 3; i++) {
        sum += mesh->vertex_colors.items[mesh->triangles.items[triangle].at[i]] * weights[i];
    }
    return sum;
}

static bool floor_is_odd(double value) {
    int64_t whole = fabs(value) < 0x1p62 ? (int64_t)value : 0;
    return (whole - ((double)whole > value)) & 1;
}

static bool is_on_odd_square(const snell_stage *stage, const snell_surface *surface,
                             double frequency, bool curved) {
    vec3 point =
        vec3_scale(vec3_add(vec3_from_doubles(surface->position), stage->origin), frequency);
    /* A face that lies across an axis may lie in the wall between two cubes, where rounding would
     * pick the colour. That axis is left out. */
    double across = curved ? 2 : 1 - 0x1p-20;
    vec3 normal = vec3_abs(vec3_from_floats(surface->normal));
    return (normal.x < across && floor_is_odd(point.x)) ^
           (normal.y < across && floor_is_odd(point.y)) ^
           (normal.z < across && floor_is_odd(point.z));
}

/* The two axes of the ellipse in which the ray's cone meets the surface. */
static void find_footprint(const snl_sight *sight, vec3 axes[2]) {
    const vec3 normal = vec3_from_floats(sight->surface->normal);
    const vec3 direction = vec3_from_floats(sight->ray->direction);
    vec3 across = vec3_cross(direction, normal);
    if (vec3_max_norm(across) < 1e-6) {
        across = vec3_cross(fabs(normal.x) < 0.5 ? (vec3){1, 0, 0} : (vec3){0, 1, 0}, normal);
    }
    axes[0] = vec3_scale(across, sight->width / vec3_length(across));
    axes[1] = vec3_scale(vec3_cross(normal, axes[0]),
                         1 / greater(fabs(vec3_dot(direction, normal)), 1e-3));
}

static quad look_up(const snl_lookup *lookup, const snl_chart *chart, const vec3 axes[2]) {
    snl_patch patch = {.u = chart->uv[0], .v = chart->uv[1]};
    for (int i = 0; axes && i < 2; i++) {
        patch.spans[i][0] = (float)vec3_dot(chart->slopes[0], axes[i]);
        patch.spans[i][1] = (float)vec3_dot(chart->slopes[1], axes[i]);
    }
    return snl_filter_image(lookup->pyramid, lookup->texture, &patch);
}

/* The mesh's own tangent, with the sign of its bitangent; zero if it has none. */
static vec3 given_tangent(const snl_sight *sight, double *sign) {
    const snell_hit *hit = sight->hit;
    const snl_part *part = part_at(sight->stage, hit);
    if (!part->mesh || !part->mesh->tangents.count) {
        return (vec3){0, 0, 0};
    }
    const uint32_t *corners = part->mesh->triangles.items[part_member(part, hit->primitive)].at;
    const quad *tangents = part->mesh->tangents.items;
    const quad sum = tangents[corners[0]] * (1 - hit->u - hit->v) + tangents[corners[1]] * hit->u +
                     tangents[corners[2]] * hit->v;
    const bool mirrored =
        hit->instance != SNELL_NONE &&
        matrix_determinant(&sight->stage->world->instances.items[hit->instance].matrix) < 0;
    *sign = (sum[3] < 0) != mirrored ? -1 : 1;
    return placed_vector(sight->stage, hit, rgb_widen(sum));
}

static bool bend_normal(const snl_sight *sight, const snl_chart *chart, quad pixel, quad *bent) {
    const vec3 flat = vec3_from_floats(sight->surface->normal);
    vec3 normal =
        sight->curve ? rgb_widen(curve_normal(sight->curve, sight->hit->u, sight->hit->v)) : flat;
    normal = vec3_max_norm(normal) > 0 ? normal : flat;
    const double side = vec3_dot(normal, flat) < 0 ? -1 : 1;
    double sign = 1;
    vec3 right = given_tangent(sight, &sign);
    if (vec3_max_norm(right) == 0) {
        /* The way in which u grows while v stays, and the side on which v shrinks. */
        right = vec3_cross(chart->slopes[1], flat);
        right = vec3_scale(right, vec3_dot(right, chart->slopes[0]) < 0 ? -1 : 1);
        sign = side * vec3_dot(vec3_cross(flat, right), chart->slopes[1]) > 0 ? -1 : 1;
    }
    right = unit_or_zero(vec3_along(right, normal, -vec3_dot(right, normal)));
    const vec3 local = rgb_widen(pixel * 2 - 1);
    const double scale = sight->finish->material->normal_scale;
    vec3 sum = vec3_along(vec3_scale(normal, local.z), right, local.x * scale);
    sum = vec3_along(sum, vec3_cross(normal, right), local.y * scale * sign);
    sum = unit_or_zero(vec3_scale(sum, side));
    if (vec3_max_norm(sum) == 0) {
        return false;
    }
    /* One that leant through the surface would be taken for a normal of the other side. */
    *bent =
        vec3_narrow(vec3_normalize(vec3_along(sum, flat, greater(0.01 - vec3_dot(sum, flat), 0))));
    return true;
}

static void apply_map(const snell_material *material, unsigned map, quad pixel, snl_coat *coat) {
    const float level = clamp_to_unit(pixel[material->maps[map].channel]);
    float *const numbers[] = {&coat->opacity, &coat->roughness, &coat->metallic,
                              &coat->transmission, &coat->specular};
    if (map == SNELL_MAP_COLOR) {
        coat->color *= quad_min(pixel, quad_splat(1));
    } else if (map == SNELL_MAP_EMISSION) {
        coat->emission = quad_min(coat->emission * pixel, quad_splat(1e30F));
    } else if (map == SNELL_MAP_SPECULAR_COLOR) {
        coat->specular_color *= quad_min(pixel, quad_splat(1));
    } else if (map == SNELL_MAP_OCCLUSION) {
        coat->occlusion = material->occlusion * (1 - level);
    } else {
        *numbers[map - SNELL_MAP_OPACITY] *= level;
    }
}

static bool apply_maps(const snl_sight *sight, unsigned maps, snl_coat *coat, quad *normal) {
    const snl_finish *finish = sight->finish;
    vec3 axes[2];
    const bool wide = sight->width > 0;
    if (wide) {
        find_footprint(sight, axes);
    }
    snl_chart own = {0};
    int own_set = -1;
    bool bent = false;
    for (size_t i = 0; i < finish->lookup_count; i++) {
        const snl_lookup *lookup = &finish->lookups[i];
        const int set = (lookup->texture->flags & SNELL_TEXTURE_SECOND_UV) != 0;
        unsigned wanted = lookup->maps & maps;
        if (!wanted) {
            continue;
        }
        own = set == own_set ? own : snl_find_chart(sight, set);
        own_set = set;
        const snl_chart chart = snl_map_chart(&own, lookup->texture);
        const quad pixel = look_up(lookup, &chart, wide ? axes : NULL);
        while (wanted) {
            const unsigned map = take_bit(&wanted);
            const bool sharp = map == SNELL_MAP_OPACITY && finish->material->cutoff > 0 && wide;
            if (map == SNELL_MAP_NORMAL) {
                bent = bend_normal(sight, &chart, pixel, normal);
            } else {
                apply_map(finish->material, map, sharp ? look_up(lookup, &chart, NULL) : pixel,
                          coat);
            }
        }
    }
    return bent;
}

bool snl_find_coat(const snl_sight *sight, unsigned maps, snl_coat *coat, quad *normal) {
    const snl_finish *finish = sight->finish;
    const snell_material *material = finish->material;
    const snl_part *part = part_at(sight->stage, sight->hit);
    *coat = finish->coat;
    if (finish->checker_frequency > 0 &&
        is_on_odd_square(sight->stage, sight->surface, finish->checker_frequency,
                         part->kind != SNL_TRIANGLE && part->kind != SNL_BOX)) {
        coat->color = rgb_from_floats(material->checker_color);
    }
    if (part->colored) {
        const uint32_t triangle = part_member(part, sight->hit->primitive);
        const rgb own = mesh_color(part->mesh, triangle, sight->hit);
        coat->color = mesh_material(part->mesh, triangle) ? coat->color * own : own;
        coat->opacity *=
            material->flags & SNELL_MATERIAL_VERTEX_ALPHA ? clamp_to_unit(1 - own[ALPHA]) : 1;
    }
    const bool bent = finish->maps & maps && apply_maps(sight, maps, coat, normal);
    if (material->cutoff > 0) {
        coat->opacity = coat->opacity >= material->cutoff;
    }
    if (material->type == SNELL_UNLIT) {
        coat->emission = coat->color;
    }
    return bent;
}

bool snl_stops_sight(const snl_sight *sight) {
    snl_coat coat = {.opacity = 1};
    if (sight->finish->may_be_absent) {
        quad unused;
        (void)snl_find_coat(sight, 1U << SNELL_MAP_OPACITY, &coat, &unused);
    }
    return coat.opacity >= 0.5F;
}

/* The whole image, unless the shape is a triangle. */
static snl_patch patch_of_shape(const snl_shape *shape, const snell_texture *texture) {
    snl_uv uvs[3] = {0};
    if (!shape->mesh) {
        return (snl_patch){0.5, 0.5, {{1, 0}, {0, 1}}};
    }
    (void)snl_corner_uvs(shape->mesh, shape->index, (texture->flags & SNELL_TEXTURE_SECOND_UV) != 0,
                         uvs);
    snl_chart corners[3];
    for (int i = 0; i < 3; i++) {
        corners[i] = snl_map_chart(&(snl_chart){.uv = {uvs[i].u, uvs[i].v}}, texture);
    }
    snl_patch patch = {.u = (corners[0].uv[0] + corners[1].uv[0] + corners[2].uv[0]) / 3,
                       .v = (corners[0].uv[1] + corners[1].uv[1] + corners[2].uv[1]) / 3};
    for (int i = 0; i < 4; i++) {
        patch.spans[i / 2][i % 2] =
            (float)(corners[1 + i / 2].uv[i % 2] - corners[0].uv[i % 2]) / 2;
    }
    return patch;
}

rgb snl_mean_emission(const snl_finish *finish, const snl_shape *shape) {
    if (finish->layer != SNL_GLOWING) {
        return rgb_grey(0);
    }
    snl_coat coat = finish->coat;
    for (size_t i = 0; i < finish->lookup_count; i++) {
        const snl_lookup *lookup = &finish->lookups[i];
        for (unsigned maps = lookup->maps & (1U << SNELL_MAP_EMISSION | 1U << SNELL_MAP_OPACITY);
             maps;) {
            const snl_patch patch = patch_of_shape(shape, lookup->texture);
            apply_map(finish->material, take_bit(&maps),
                      snl_filter_image(lookup->pyramid, lookup->texture, &patch), &coat);
        }
    }
    return coat.emission * coat.opacity;
}
