#include "render/path/tracer.h"

#include <stdlib.h>

#define PATH_LOOPS_OF(isa) (&snl_path_loops_##isa)

static snell_status list_looks(snl_path_setup *setup) {
    const snell_stage *stage = setup->base.stage;
    bool plain = !stage->has_smooth && !stage->placements.count;
    for (size_t i = 0; i < stage->parts.count; i++) {
        plain = plain && stage->parts.items[i].alike && !stage->parts.items[i].colored;
    }
    if (!plain) {
        return SNELL_OK;
    }
    setup->looks = malloc((stage->parts.count + 1) * sizeof(const snl_look *));
    if (!setup->looks) {
        return SNL_REFUSE_MEMORY();
    }
    setup->looks[0] = &setup->base.sky;
    for (uint32_t i = 0; i < stage->parts.count; i++) {
        const snell_hit hit = {.geometry = i, .instance = SNELL_NONE};
        setup->looks[i + 1] = &finish_at(stage, &hit)->look;
    }
    return SNELL_OK;
}

snell_status snl_prepare_paths(snl_path_setup *setup, const snell_render_options *options) {
    const snell_stage *stage = setup->base.stage;
    const snell_isa isa = snell_describe(stage->scene).isa;
    setup->base.depth = options->depth ? options->depth : INT32_MAX;
    setup->loops = SNL_BY_ISA(isa, PATH_LOOPS_OF);
    setup->seed = options->seed;
    setup->clamp = options->clamp > 0 ? options->clamp : FLT_MAX;
    setup->lets_shadows_through = stage->has_see_through;
    setup->stuffs = malloc(stage->finishes.count * sizeof *setup->stuffs);
    if (!setup->stuffs) {
        return SNL_REFUSE_MEMORY();
    }
    for (size_t i = 0; i < stage->finishes.count; i++) {
        const snl_finish *finish = &stage->finishes.items[i];
        setup->stuffs[i] = snl_make_stuff(finish, &finish->coat, 1 / finish->material->ior);
    }
    const snl_lighting *lighting = &setup->base.lighting;
    if (rgb_peak(lighting->sky) == 0 && !lighting->own_ambient && !has_surroundings(lighting) &&
        !setup->base.transparent) {
        set_traits(&setup->base.sky, 0);
    }
    SNL_REQUIRE(list_looks(setup));
    return snl_gather_lights(stage, &setup->base.lighting, &setup->lights);
}

void snl_free_paths(snl_path_setup *setup) {
    snl_free_lights(&setup->lights);
    snl_free_lighting(&setup->base.lighting);
    free(setup->stuffs);
    free((void *)setup->looks);
}

snl_tracer *snl_tracer_of(const snl_path_setup *setup, snl_wavefront *wave) {
    if (!wave->tracer) {
        wave->tracer = aligned_alloc(_Alignof(snl_tracer), sizeof(snl_tracer));
        if (!wave->tracer) {
            return NULL;
        }
        /* Idle lanes read past the ends of the lists. */
        memset(wave->tracer, 0, offsetof(snl_tracer, stuff_of));
        wave->tracer->setup = setup;
        wave->tracer->wave = wave;
    }
    return wave->tracer;
}

void snl_start_paths(snl_tracer *tracer, size_t slot, size_t count) {
    snl_pool *pool = &tracer->pool;
    for (size_t i = 0, path = pool->count; i < count; i++, path++) {
        pool->weight[0][path] = pool->weight[1][path] = pool->weight[2][path] = 1;
        pool->density[path] = 0;
        pool->depth[path] = 1;
        pool->slot[path] = (uint32_t)(slot + i);
    }
    memset(tracer->radiance + slot, 0, count * sizeof *tracer->radiance);
    pool->count += count;
}

/* New paths make a batch of their own, since rays that are alike are traced faster. */
snell_status snl_follow_paths(snl_tracer *tracer, size_t count, snl_path_source *source,
                              const void *context) {
    snl_pool *pool = &tracer->pool;
    snl_wavefront *wave = tracer->wave;
    pool->count = 0;
    for (size_t started = 0; (started < count || pool->count) && !*wave->setup->status;) {
        size_t first = pool->count > SNL_BATCH ? pool->count - SNL_BATCH : 0;
        const size_t room = pool->count < SNL_BATCH ? SNL_BATCH : 0;
        const size_t fresh = count - started < room ? count - started : room;
        if (fresh) {
            first = pool->count;
            source(context, tracer, started, fresh);
            snl_start_paths(tracer, started, fresh);
            started += fresh;
        }
        snl_survey_paths(tracer, first);
        wave->stats.camera_rays += fresh;
        wave->stats.camera_hits += fresh ? wave->survey.hit_count : 0;
        snl_settle_hits(tracer, first);
        tracer->setup->loops->bounce(tracer, first);
        for (int group = 0; group < SNL_LIGHT_GROUPS; group++) {
            if (tracer->shadows[group].count) {
                snl_deliver_shadows(tracer, &tracer->shadows[group]);
            }
        }
    }
    return (snell_status)*wave->setup->status;
}

void snl_sum_samples(const snl_tracer *tracer, size_t slot, size_t count, double sums[4]) {
    const float most = tracer->setup->clamp;
    double own[4] = {sums[0], sums[1], sums[2], sums[3]};
    for (size_t i = slot; i < slot + count; i++) {
        rgb sample = tracer->radiance[i];
        const float background = sample[ALPHA];
        if (!(sample[RED] + sample[GREEN] + sample[BLUE] <= most)) {
            /* What has overflowed counts as the largest float, and a NaN as zero. */
            sample = quad_min((rgb)((int_quad)sample & (sample > 0)), quad_splat(FLT_MAX));
            sample *= (float)lesser(most / rgb_peak(sample), 1);
        }
        own[0] += sample[RED];
        own[1] += sample[GREEN];
        own[2] += sample[BLUE];
        own[3] += background;
    }
    memcpy(sums, own, sizeof own);
}
