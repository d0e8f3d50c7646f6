#include "render/stage.h"

#include "base/float_mode.h"
#include "render/back_to_back.h"

#include <stdlib.h>

/* A picture's own rays reach a GPU by way of relay.h. */
const snell_query snl_on_this_thread = {.threads = 1, .flags = SNELL_ON_CPU};

static snell_status prepare_materials(snell_stage *stage) {
    SNL_REQUIRE(SNL_APPEND(stage->media, (snl_medium){.ior = 1, .material = SNELL_NONE}));
    for (size_t i = 0; i < stage->world->materials.count; i++) {
        const snell_material *material = &stage->world->materials.items[i];
        snl_finish finish = snl_prepare_finish(stage->world, material);
        stage->has_smooth = stage->has_smooth || finish.maps >> SNELL_MAP_NORMAL & 1;
        stage->has_cut_outs = stage->has_cut_outs || (finish.may_be_absent && material->cutoff > 0);
        stage->has_blends = stage->has_blends || material->type == SNELL_PBR;
        stage->hides_sides = stage->hides_sides || finish.hidden_sides;
        if (holds_medium(&finish)) {
            if (stage->media.count > SNL_MAX_MEDIA) {
                return SNL_REFUSE(SNELL_OVER_LIMIT, "a world may have at most %d kinds of glass",
                                  SNL_MAX_MEDIA);
            }
            rgb absorption = rgb_from_floats(material->absorption);
            snl_medium medium = {material->ior, material->priority, absorption,
                                 rgb_peak(absorption) > 0, (uint32_t)i};
            stage->has_absorbing = stage->has_absorbing || medium.absorbs;
            finish.medium = (uint16_t)stage->media.count;
            SNL_REQUIRE(SNL_APPEND(stage->media, medium));
        }
        SNL_REQUIRE(SNL_APPEND(stage->finishes, finish));
    }
    return SNELL_OK;
}

static snell_status fill_stage(snell_stage *stage, const snell_build_options *options) {
    stage->origin = snl_choose_origin(stage->world);
    SNL_REQUIRE(prepare_materials(stage));
    SNL_REQUIRE(snl_find_covered_backs(stage));
    SNL_REQUIRE(snl_build_geometry(stage, options));
    stage->on_gpu = snell_describe(stage->scene).device_bytes > 0;
    if (stage->world->sky.image) {
        SNL_REQUIRE(snl_prepare_sky_light(stage->world, &stage->sky_light));
    }
    return stage->has_layer[SNL_GLOWING] ? snl_gather_glow(stage) : SNELL_OK;
}

snell_status snell_stage_build(const snell_world *world, const snell_build_options *options,
                               snell_stage **stage) {
    if (!world || !stage) {
        return SNL_REFUSE_NULL();
    }
    snell_stage *made = calloc(1, sizeof *made);
    if (!made) {
        return SNL_REFUSE_MEMORY();
    }
    made->world = world;
    snl_float_mode mode = snl_enter_standard_floats();
    snell_status status = fill_stage(made, options);
    snl_leave_standard_floats(mode);
    if (status != SNELL_OK) {
        snell_stage_destroy(made);
        return status;
    }
    *stage = made;
    return SNELL_OK;
}

void snell_stage_destroy(snell_stage *stage) {
    if (!stage) {
        return;
    }
    for (size_t i = 0; i < stage->parts.count; i++) {
        free(stage->parts.items[i].members);
    }
    for (size_t i = 0; i < stage->covered_meshes; i++) {
        free(stage->covered_backs[i]);
    }
    free(stage->covered_backs);
    snell_scene_destroy(stage->scene);
    free(stage->parts.items);
    free(stage->placements.items);
    free(stage->sky_light);
    free(stage->finishes.items);
    free(stage->media.items);
    free(stage->glow.items);
    free(stage);
}

const snell_scene *snell_stage_scene(const snell_stage *stage, double origin[3]) {
    if (stage && origin) {
        vec3_to_doubles(stage->origin, origin);
    }
    return stage ? stage->scene : NULL;
}

snell_identity snl_identify(const snell_stage *stage, const snell_hit *hit) {
    const snl_part *part = part_at(stage, hit);
    const size_t geometry = part->mesh ? (size_t)(part->mesh - stage->world->meshes.items)
                                       : stage->world->meshes.count + part->kind;
    const snell_id id = {part_member(part, hit->primitive),
                         hit->instance == SNELL_NONE ? (uint32_t)geometry : 0, hit->instance};
    return snell_world_identify(stage->world, id);
}

static bool has_geometry(const snell_stage *stage, const snell_hit *hit) {
    if (hit->instance == SNELL_NONE) {
        return hit->geometry < stage->own_parts;
    }
    if (hit->instance >= stage->placements.count) {
        return false;
    }
    const size_t part = stage->placements.items[hit->instance].first_part + hit->geometry;
    const snl_mesh *mesh =
        &stage->world->meshes.items[stage->world->instances.items[hit->instance].mesh];
    return part < stage->parts.count && stage->parts.items[part].mesh == mesh;
}

snell_identity snell_stage_identify(const snell_stage *stage, snell_id id) {
    const snell_hit hit = {.primitive = id.primitive, id.geometry, id.instance};
    bool known = stage && has_geometry(stage, &hit) && id.primitive < part_at(stage, &hit)->count;
    return known ? snl_identify(stage, &hit) : snl_nobody;
}
