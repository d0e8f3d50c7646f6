/* The nearest-hit and occlusion queries. */
#include "base/float_mode.h"
#include "query/batch.h"
#include "query/checks.h"

SNL_INLINE void answer(const snell_scene *scene, snl_batch batch, const snell_query *query) {
    if (batch.count == 1) {
        snl_tally tally = {0};
        snl_float_mode mode = snl_enter_standard_floats();
        answer_one(scene, &batch, 0, &tally);
        snl_leave_standard_floats(mode);
    } else if (batch.count > 1) {
        snl_answer_batch(scene, &(snl_batch){batch.rays, batch.hits, batch.occluded, batch.count},
                         query);
    }
}

snell_status snell_trace(const snell_scene *scene, const snell_ray *rays, snell_hit *hits,
                         size_t count, const snell_query *query) {
    snell_status status = check_query(scene, rays, hits, "hits", count, query);
    if (status == SNELL_OK) {
        answer(scene, (snl_batch){rays, hits, NULL, count}, query);
    }
    return status;
}

snell_status snell_occluded(const snell_scene *scene, const snell_ray *rays, bool *occluded,
                            size_t count, const snell_query *query) {
    snell_status status = check_query(scene, rays, occluded, "occluded", count, query);
    if (status == SNELL_OK) {
        answer(scene, (snl_batch){rays, NULL, occluded, count}, query);
    }
    return status;
}
