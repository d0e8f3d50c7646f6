#include "render/path/lights.h"

#include <stdlib.h>

enum { BOX_FACES = 6 };

static quad with_fourth(vec3 xyz, double fourth) {
    quad made = vec3_narrow(xyz);
    made[3] = (float)fourth;
    return made;
}

static float mean_level(rgb color) {
    return color[RED] / 3 + color[GREEN] / 3 + color[BLUE] / 3;
}

static vec3 in_units(const snl_lights *lights, vec3 world_point) {
    return vec3_scale(vec3_sub(world_point, lights->stage->origin), lights->inverse_unit);
}

static snl_emitter flat_emitter(snl_emitter_kind kind, vec3 corner, vec3 first, vec3 second) {
    const double area =
        vec3_length(vec3_cross(first, second)) * (kind == SNL_EMIT_TRIANGLE ? 0.5 : 1);
    return (snl_emitter){with_fourth(corner, kind), with_fourth(first, area), vec3_narrow(second),
                         .power = (float)area};
}

/* Face 2a is the lower one across axis a. Of a flat box's two, which coincide, only it shines. */
static snl_emitter box_face(vec3 lower, vec3 upper, unsigned face) {
    const vec3 size = vec3_sub(upper, lower);
    const vec3 edges[3] = {{size.x, 0, 0}, {0, size.y, 0}, {0, 0, size.z}};
    const unsigned axis = face / 2;
    snl_emitter made = flat_emitter(SNL_EMIT_RECTANGLE, vec3_along(lower, edges[axis], face % 2),
                                    edges[(axis + 1) % 3], edges[(axis + 2) % 3]);
    made.power = face % 2 && vec3_max_norm(edges[axis]) == 0 ? 0 : made.power;
    return made;
}

/* Its power is that of a radiance of 1. */
static snl_emitter shape_emitter(const snl_lights *lights, const snl_part *part, snell_id id,
                                 unsigned face, snl_shape *shape) {
    const snell_world *world = lights->stage->world;
    *shape = (snl_shape){part->kind, .mesh = part->mesh, .index = part_member(part, id.primitive)};
    shape->material = member_material(world, part, shape->index);
    if (part->kind == SNL_TRIANGLE) {
        vec3 corners[3];
        if (!mesh_corners(part->mesh, shape->index, corners)) {
            return (snl_emitter){0};
        }
        for (int i = 0; i < 3; i++) {
            if (id.instance != SNELL_NONE) {
                corners[i] = matrix_move(&world->instances.items[id.instance].matrix, corners[i]);
            }
            corners[i] = in_units(lights, corners[i]);
        }
        return flat_emitter(SNL_EMIT_TRIANGLE, corners[0], vec3_sub(corners[1], corners[0]),
                            vec3_sub(corners[2], corners[0]));
    }
    const double *numbers = world->solids[part->kind].items[shape->index].numbers;
    const vec3 first = in_units(lights, vec3_from_doubles(numbers));
    if (part->kind == SNL_BOX) {
        return box_face(first, in_units(lights, vec3_from_doubles(numbers + 3)), face);
    }
    const double radius = numbers[3] * lights->inverse_unit;
    return (snl_emitter){with_fourth(first, SNL_EMIT_SPHERE),
                         {0, 0, 0, (float)radius},
                         .power = (float)(SNL_PI * radius * radius)};
}

static snell_status add_part(snl_lights *lights, uint32_t geometry, uint32_t instance,
                             uint32_t *first) {
    const snell_stage *stage = lights->stage;
    const snell_hit any = {.geometry = geometry, .instance = instance};
    const snl_part *part = part_at(stage, &any);
    const unsigned faces = part->kind == SNL_BOX ? BOX_FACES : 1;
    const size_t count = part->count * faces;
    *first = SNELL_NONE;
    if (part->kind == SNL_OPEN_CONE || part->kind == SNL_CAPPED_CONE || !count ||
        finish_at(stage, &any)->layer != SNL_GLOWING ||
        lights->near.count + count > SNL_MOST_EMITTERS) {
        return SNELL_OK;
    }
    SNL_REQUIRE(SNL_RESERVE(lights->near, count));
    *first = (uint32_t)lights->near.count;
    for (uint32_t i = 0; i < count; i++) {
        const snell_id id = {i / faces, geometry, instance};
        snl_shape shape;
        snl_emitter made = shape_emitter(lights, part, id, i % faces, &shape);
        const snl_finish *finish = &stage->finishes.items[shape.material];
        made.id = id;
        made.radiance = finish->coat.emission;
        made.radiance[3] = 0;
        made.varies = finish->may_be_absent || finish->maps >> SNELL_MAP_EMISSION & 1;
        lights->vary = lights->vary || made.varies;
        made.power *= mean_level(snl_mean_emission(finish, &shape));
        lights->near.items[lights->near.count++] = made;
    }
    return SNELL_OK;
}

/* A mesh's glowing part is its first. */
static snell_status add_surfaces(snl_lights *lights) {
    const snell_stage *stage = lights->stage;
    const size_t own = stage->own_parts;
    lights->first_emitter = malloc((own + stage->placements.count + 1) * sizeof(uint32_t));
    if (!lights->first_emitter) {
        return SNL_REFUSE_MEMORY();
    }
    for (uint32_t i = 0; i < own; i++) {
        SNL_REQUIRE(add_part(lights, i, SNELL_NONE, &lights->first_emitter[i]));
    }
    for (uint32_t i = 0; i < stage->placements.count; i++) {
        const size_t part = stage->placements.items[i].first_part;
        const snl_mesh *mesh = &stage->world->meshes.items[stage->world->instances.items[i].mesh];
        if (part < stage->parts.count && stage->parts.items[part].mesh == mesh) {
            SNL_REQUIRE(add_part(lights, 0, i, &lights->first_emitter[own + i]));
        }
    }
    return SNELL_OK;
}

/* Whitted's method has lamps that stand in for glow, for the sky and for bounced light. */
static bool is_real(const snl_lighting *lighting, const snl_beam *beam) {
    return beam->source == SNELL_LAMP_OF_WORLD ||
           (beam->source == SNELL_LAMP_AUTOMATIC && rgb_peak(lighting->sky) > 0);
}

static snell_status add_beam(snl_lights *lights, const snl_beam *beam) {
    const float scale = beam->unit * lights->inverse_unit;
    const bool sun = beam->kind == SNL_SUN;
    const bool spot = beam->kind == SNL_SPOT;
    snl_emitter made = {
        with_fourth(vec3_scale(rgb_widen(beam->position), sun ? 1 : lights->inverse_unit),
                    sun ? SNL_EMIT_SUN : SNL_EMIT_POINT),
        with_fourth(rgb_widen(beam->normal), beam->radius * scale),
        {beam->cone_scale, spot ? beam->cone_offset : 1, beam->inverse_range / scale, beam->steady},
        .radiance = beam->intensity * (beam->steady ? 1 : scale * scale)};
    made.radiance[3] = !beam->casts_shadow;
    made.power = mean_level(made.radiance);
    return beam->steady ? SNL_APPEND(lights->far, made) : SNL_APPEND(lights->near, made);
}

static snell_status weigh_far_lights(snl_lights *lights) {
    const snl_lighting *lighting = lights->lighting;
    snl_emitter sky = {.place = {0, 0, 0, SNL_EMIT_SKY}};
    if (lighting->sky_light && !lighting->own_ambient) {
        SNL_REQUIRE(snl_tabulate_sky(lighting->sky_light, &lights->sky, &sky.power));
    }
    SNL_REQUIRE(sky.power > 0 ? SNL_APPEND(lights->far, sky) : SNELL_OK);
    const size_t count = lights->far.count;
    float *rising = lights->rising_far = calloc(count + 1, sizeof(float));
    if (!rising) {
        return SNL_REFUSE_MEMORY();
    }
    for (size_t i = 0; i < count; i++) {
        rising[i + 1] = rising[i] + lights->far.items[i].power;
    }
    (void)snl_normalize_rising(rising, count);
    lights->sky_chance = sky.power > 0 ? 1 - rising[count - 1] : 0;
    return SNELL_OK;
}

snell_status snl_gather_lights(const snell_stage *stage, const snl_lighting *lighting,
                               snl_lights *lights) {
    const snell_scene_info scene = snell_describe(stage->scene);
    int exponent = 0;
    (void)frexp(vec3_max_norm(vec3_from_doubles(scene.lower)) +
                    vec3_max_norm(vec3_from_doubles(scene.upper)) + FLT_MIN,
                &exponent);
    *lights = (snl_lights){stage, lighting, (float)ldexp(1, exponent),
                           .inverse_unit = (float)ldexp(1, -exponent)};
    SNL_REQUIRE(stage->has_layer[SNL_GLOWING] ? add_surfaces(lights) : SNELL_OK);
    for (size_t i = 0; i < lighting->beams.count; i++) {
        const snl_beam *beam = &lighting->beams.items[i];
        SNL_REQUIRE(is_real(lighting, beam) ? add_beam(lights, beam) : SNELL_OK);
    }
    SNL_REQUIRE(weigh_far_lights(lights));
    return snl_build_light_tree(lights);
}

void snl_free_lights(snl_lights *lights) {
    free(lights->near.items);
    free(lights->first_emitter);
    free(lights->tree.items);
    free(lights->far.items);
    free(lights->rising_far);
    free(lights->sky.rising_rows);
    free(lights->sky.rising_cells);
}

const snl_emitter *snl_emitter_at(const snl_lights *lights, const snell_hit *hit,
                                  const snell_surface *surface) {
    const size_t list =
        hit->instance == SNELL_NONE ? hit->geometry : lights->stage->own_parts + hit->instance;
    if (lights->first_emitter[list] == SNELL_NONE) {
        return NULL;
    }
    const snl_emitter *found = lights->near.items + lights->first_emitter[list];
    if (emitter_kind(found) == SNL_EMIT_RECTANGLE) {
        const float *normal = surface->normal;
        const size_t axis = fabsf(normal[0]) > 0.5F ? 0 : fabsf(normal[1]) > 0.5F ? 1 : 2;
        found += (size_t)hit->primitive * BOX_FACES + 2 * axis;
        found += normal[axis] > 0 && found[1].trail;
    } else {
        found += hit->primitive;
    }
    return found->trail ? found : NULL;
}

rgb snl_emission_at(const snl_lights *lights, const snl_emitter *emitter, quad point, float u,
                    float v) {
    const snell_id id = emitter->id;
    const snell_hit hit = {1, u, v, id.primitive, id.geometry, id.instance};
    vec3 normal = emitter_kind(emitter) == SNL_EMIT_SPHERE
                      ? unit_or_zero(rgb_widen(point - emitter->place))
                      : flat_normal(emitter);
    if (emitter_kind(emitter) == SNL_EMIT_RECTANGLE) {
        const snl_emitter *first = lights->near.items + lights->first_emitter[id.geometry];
        normal = vec3_scale(normal, (emitter - first) % 2 ? 1 : -1);
    }
    snell_surface surface = {0};
    vec3_to_doubles(vec3_scale(rgb_widen(point), lights->unit), surface.position);
    vec3_to_floats(normal, surface.normal);
    const snell_ray ray = make_ray(vec3_from_doubles(surface.position), normal, 0);
    const snl_sight sight = {lights->stage, finish_at(lights->stage, &hit), &ray, &hit,
                             .surface = &surface};
    snl_coat coat;
    (void)snl_find_coat(&sight, 1U << SNELL_MAP_EMISSION | 1U << SNELL_MAP_OPACITY, &coat, NULL);
    return coat.emission * coat.opacity;
}
