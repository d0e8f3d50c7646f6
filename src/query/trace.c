/* The nearest-hit and occlusion queries. */
#include "accel/examine.h"
#include "base/float_mode.h"
#include "gpu/gpu.h"
#include "query/batch.h"
#include "query/checks.h"
#include "query/sheaves.h"

SNL_OUT_OF_LINE snell_status answer_generally(const snell_scene *scene, snl_rays rays,
                                              void *answers, bool any_hit, size_t count,
                                              const snell_query *query) {
    if (asks_gpu(scene, query)) {
        return snl_ask_gpu(scene, &(snl_gpu_question){rays.floats, NULL, answers, any_hit, count},
                           query);
    }
    snl_sheaf_job job = {0};
    snl_set_hit_job(&job, rays, answers, any_hit);
    return snl_run_sheaves(scene, &job, count, query);
}

SNL_INLINE snell_status answer(const snell_scene *scene, snl_batch batch,
                               const snell_query *query) {
    if (SNL_RARELY(!scene->kernels.trace_one || has_rules(query) || (query && query->costs))) {
        return answer_generally(scene, (snl_rays){batch.rays, NULL},
                                batch.hits ? (void *)batch.hits : batch.occluded, !batch.hits,
                                batch.count, query);
    }
    if (batch.count == 1) {
        snl_tally tally = {0};
        snl_float_mode mode = snl_enter_standard_floats();
        answer_one(scene, &batch, 0, &tally);
        snl_leave_standard_floats(mode);
    } else if (batch.count > 1) {
        snl_answer_batch(scene, &(snl_batch){batch.rays, batch.hits, batch.occluded, batch.count},
                         query);
    }
    return SNELL_OK;
}

snell_status snell_trace(const snell_scene *scene, const snell_ray *rays, snell_hit *hits,
                         size_t count, const snell_query *query) {
    const snell_status status = CHECK_ANY_QUERY(scene, rays, hits, count, query);
    return status ? status : answer(scene, (snl_batch){rays, hits, NULL, count}, query);
}

snell_status snell_occluded(const snell_scene *scene, const snell_ray *rays, bool *occluded,
                            size_t count, const snell_query *query) {
    const snell_status status = CHECK_ANY_QUERY(scene, rays, occluded, count, query);
    return status ? status : answer(scene, (snl_batch){rays, NULL, occluded, count}, query);
}

snell_status snell_trace64(const snell_scene *scene, const snell_ray64 *rays, snell_hit64 *hits,
                           size_t count, const snell_query *query) {
    const snell_status status = CHECK_QUERY(scene, rays, hits, count, query);
    return status ? status
                  : answer_generally(scene, (snl_rays){NULL, rays}, hits, false, count, query);
}

snell_status snell_occluded64(const snell_scene *scene, const snell_ray64 *rays, bool *occluded,
                              size_t count, const snell_query *query) {
    const snell_status status = CHECK_QUERY(scene, rays, occluded, count, query);
    return status ? status
                  : answer_generally(scene, (snl_rays){NULL, rays}, occluded, true, count, query);
}

SNL_OUT_OF_LINE void walk_with_log(const snl_errand *errand, const snell_ray *ray, snl_log *log) {
    snl_sheaf sheaf;
    start_sheaf(&sheaf, errand, (snl_rays){0});
    const snell_ray64 wide = widen_ray(ray);
    put_ray(&sheaf, 0, &wide, 0);
    walk_ray(&sheaf, 0, &(snl_tally){0}, log);
}

snell_status snell_list_steps(const snell_scene *scene, const snell_ray *ray, snell_step *steps,
                              size_t room, size_t *count, const snell_query *query) {
    snell_status status = CHECK_QUERY(scene, ray, count, 1, query);
    status = status || room == 0 ? status : check_given(steps, "steps");
    if (status != SNELL_OK) {
        return status;
    }
    snl_log log = {.steps = steps, .room = room};
    const snl_float_mode mode = snl_enter_standard_floats();
    walk_with_log(
        &(snl_errand){scene, SNL_NEAREST_HIT, true, has_rules(query) ? query : NULL, NULL}, ray,
        &log);
    snl_leave_standard_floats(mode);
    *count = log.count;
    if (query && query->costs) {
        *query->costs = log.cost;
    }
    return SNELL_OK;
}
