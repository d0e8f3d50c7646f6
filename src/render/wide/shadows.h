/* A batch of shadow rays. What each would bring waits in the lane of its point. */
#ifndef SNELL_RENDER_WIDE_SHADOWS_H
#define SNELL_RENDER_WIDE_SHADOWS_H

#include "render/wavefront.h"
#include "render/wide/lanes.h"

SNL_INLINE void gather_light(snl_lit_points *list, size_t first, vmask lanes, triples radiance) {
    triples before = load_triples((const snl_column *)list->gathered, first);
    store_triples(list->gathered, first,
                  triples_choose(lanes, triples_add(before, radiance), before));
}

SNL_INLINE void queue_shadows(snl_shadow_batch *shadows, snl_volley volley, triples origin,
                              triples direction, vfloat reach, triples radiance) {
    store_rays(shadows->rays + shadows->count, volley.lanes, origin, splat(0), direction, reach);
    shadows->count += count_bits(volley.lanes);
    float *waiting = shadows->radiances + shadows->volley_count * 3 * LANES;
    memcpy(waiting, &radiance, sizeof radiance);
    shadows->volleys[shadows->volley_count++] = volley;
}

/* Deals one verdict out to each of the lanes named. LANES verdicts can be read. */
SNL_INLINE unsigned occluded_lanes(const bool *verdicts, unsigned lanes) {
    unsigned bits = 0;
    for (size_t run = 0; run < RUNS; run++) {
        uint64_t bytes = 0;
        for (size_t i = 0; i < 8; i++) {
            bytes |= (uint64_t)((const uint8_t *)verdicts)[8 * run + i] << 8 * i;
        }
        bits |= (unsigned)(bytes * 0x0102040810204080U >> 56) << 8 * run; /* a bit from each byte */
    }
    if (lanes == ALL_LANES) {
        return bits;
    }
    unsigned dealt = 0;
    for (bits &= low_bits(count_bits(lanes)); bits; bits >>= 1) {
        dealt |= (bits & 1) << take_bit(&lanes);
    }
    return dealt;
}

/* Hands the rays in `lanes` over to be followed one by one. */
SNL_OUT_OF_LINE void follow_lanes(snl_wavefront *wave, const snl_volley *volley, unsigned lanes,
                                  size_t first_ray, const float *radiances) {
    for (unsigned rest = volley->lanes; rest; first_ray++) {
        unsigned lane = take_bit(&rest);
        if (lanes >> lane & 1) {
            size_t point = volley->first + lane;
            rgb radiance = {radiances[lane], radiances[lane + LANES], radiances[lane + 2 * LANES]};
            snl_follow_shadow(wave, first_ray, radiance, lit_slot(volley->list, point),
                              &wave->paths[lit_path(volley->list, point)].inside);
        }
    }
}

static void trace_shadows(snl_wavefront *wave) {
    snl_shadow_batch *shadows = &wave->shadows;
    if (!shadows->count) {
        return;
    }
    snl_find_occluded(wave);
    const snell_stage *stage = wave->setup->stage;
    const bool may_pass =
        wave->setup->opaque_shadows ? stage->has_cut_outs : stage->has_see_through;
    for (size_t i = 0, ray = 0; i < shadows->volley_count; i++) {
        const snl_volley *volley = &shadows->volleys[i];
        const float *waiting = shadows->radiances + i * 3 * LANES;
        unsigned occluded = occluded_lanes(shadows->occluded + ray, volley->lanes);
        unsigned clear = volley->lanes & ~occluded;
        unsigned followed = (may_pass ? occluded : 0) | (stage->has_absorbing ? clear : 0);
        if (followed) {
            follow_lanes(wave, volley, followed, ray, waiting);
        }
        triples radiance;
        memcpy(&radiance, waiting, sizeof radiance);
        gather_light(volley->list, volley->first, mask_of(clear & ~followed), radiance);
        ray += count_bits(volley->lanes);
    }
    snl_trace_through_glass(wave);
    wave->stats.shadow_rays += shadows->count;
    shadows->count = shadows->volley_count = 0;
}

#endif
