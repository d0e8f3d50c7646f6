#include "query/points/point_batches.h"

#include "query/checks.h"
#include "query/neighbours.h"

enum {
    /* Each worker sorts so many points at a time. More would make the batches little tighter. */
    SEGMENT_POINTS = 1 << 18,
    /* Fewer points are too far apart to share any work. */
    FEWEST_TO_SORT = 1024,
    POINTS_PER_WORKER = 512
};

bool snl_measure_batch(const snl_point_batch *batch, double limit,
                       snl_closest found[SNL_BATCH_POINTS]) {
    snl_point_searches searches = {batch->scene, batch->rules, limit, .progress = batch->progress};
    return snl_find_closest(&searches, *batch->points, batch->count, found);
}

/* The points go in rounds, each of one segment for every worker. */
typedef struct point_plan {
    const snell_scene *scene;
    const double *points;
    const snell_query *rules;
    snl_point_handler *handler;
    void *context;
    size_t first, count;     /* of the round */
    snl_sorted_place *order; /* NULL, or twice a segment's length for each */
    snl_progress *progress;
    atomic_bool failed;
} point_plan;

static void sort_segment(void *context, size_t segment, unsigned worker) {
    (void)worker;
    const point_plan *plan = context;
    const size_t first = segment * SEGMENT_POINTS;
    const size_t left = plan->count - first;
    snl_sort_vectors(plan->points + 3 * (plan->first + first),
                     left < SEGMENT_POINTS ? left : SEGMENT_POINTS, false, plan->order + 2 * first);
}

static void answer_batch(void *context, size_t index, unsigned worker) {
    (void)worker;
    point_plan *plan = context;
    if (plan->failed) {
        return;
    }
    const size_t first = index * SNL_BATCH_POINTS;
    const size_t segment = first - first % SEGMENT_POINTS;
    snl_point_batch batch;
    batch.scene = plan->scene;
    batch.rules = NULL;
    batch.progress = plan->progress;
    batch.count = plan->count - first < SNL_BATCH_POINTS ? plan->count - first : SNL_BATCH_POINTS;
    for (size_t i = 0; i < batch.count; i++) {
        batch.places[i] =
            plan->first +
            (plan->order ? segment + plan->order[segment + first + i].place : first + i);
        memcpy(batch.points[i], plan->points + 3 * batch.places[i], sizeof *batch.points);
    }
    snell_query rules;
    uint32_t masks[SNL_BATCH_POINTS];
    snell_id skip[SNL_BATCH_POINTS];
    if (plan->rules) {
        rules = (snell_query){.threads = 1,
                              .skip = plan->rules->skip ? skip : NULL,
                              .masks = plan->rules->masks ? masks : NULL,
                              .mask = plan->rules->mask};
        batch.rules = &rules;
        for (size_t i = 0; i < batch.count; i++) {
            masks[i] = mask_at(plan->rules, batch.places[i]);
            skip[i] = rules.skip ? skipped_at(plan->rules, batch.places[i]) : (snell_id){0};
        }
    }
    if (!plan->handler(plan->context, &batch) || !snl_advance(plan->progress, batch.count)) {
        plan->failed = true;
    }
}

bool snl_for_points(const snell_scene *scene, const double *points, size_t count,
                    const snl_preparation *preparation, snl_point_handler *handler, void *context) {
    const snell_query *query = preparation->query;
    point_plan plan = {scene,   points,  has_rules(query) ? query : NULL,
                       handler, context, .progress = preparation->progress};
    const snl_workers workers = workers_for_query(query, count / POINTS_PER_WORKER);
    const size_t round = (size_t)workers.count * SEGMENT_POINTS;
    snl_memory memory = {.allocator = scene->memory.allocator};
    if (count >= FEWEST_TO_SORT) {
        plan.order = snl_allocate(&memory, count < round ? count : round, 2 * sizeof *plan.order);
        plan.failed = !plan.order;
    }
    for (; plan.first < count && !plan.failed; plan.first += round) {
        plan.count = count - plan.first < round ? count - plan.first : round;
        if (plan.order) {
            snl_parallel_for(&workers, (plan.count - 1) / SEGMENT_POINTS + 1, sort_segment, &plan);
        }
        snl_parallel_for(&workers, (plan.count - 1) / SNL_BATCH_POINTS + 1, answer_batch, &plan);
    }
    snl_release(plan.order);
    return !plan.failed;
}
