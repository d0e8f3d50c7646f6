#include "query/batch.h"

#include "base/float_mode.h"
#include "query/checks.h"
#include "query/raster.h"
#include "query/sheaves.h"

enum {
    /* Fewer rays are traced faster one by one. */
    SMALLEST_BLOCK = 12,
    /* A task takes longer than starting a thread does. */
    BLOCKS_PER_TASK = 16
};

static void answer_block(const snell_scene *scene, const snl_batch *block, snl_pilot *pilot) {
    bool too_small = pilot->kernel == SNL_KERNEL_AUTOMATIC && block->count < SMALLEST_BLOCK;
    if (scene->kernels.answer_block && pilot->kernel != SNL_KERNEL_SINGLE && !too_small) {
        scene->kernels.answer_block(scene, block, pilot);
        return;
    }
    for (size_t ray = 0; ray < block->count; ray++) {
        answer_one(scene, block, ray, &pilot->tally);
    }
    pilot->tally.single_rays += block->count;
}

/* The batch's tiles come first, if it has any, and then the other rays in blocks. */
typedef struct plan {
    const snell_scene *scene;
    snl_batch batch;
    snl_raster raster;
    size_t block_count;
} plan;

static plan make_plan(const snell_scene *scene, const snl_batch *batch) {
    plan made = {scene, *batch,
                 .raster = snl_find_raster((snl_rays){.floats = batch->rays}, batch->count)};
    made.block_count = blocks_in(&made.raster, batch->count, SNL_BLOCK_RAYS);
    return made;
}

SNL_OUT_OF_LINE void answer_tile(const plan *own, size_t index, snl_pilot *pilot) {
    snl_tile tile;
    snl_batch block = snl_gather_tile(&own->raster, &own->batch, index, &tile);
    answer_block(own->scene, &block, pilot);
    snl_scatter_tile(&own->raster, &own->batch, index, &tile);
}

static void answer_blocks(const plan *own, size_t first, size_t end, snl_pilot *pilot) {
    for (size_t index = first; index < end && index < own->block_count; index++) {
        if (index < own->raster.tile_count) {
            answer_tile(own, index, pilot);
            continue;
        }
        size_t ray = own->raster.ray_count + (index - own->raster.tile_count) * SNL_BLOCK_RAYS;
        snl_batch block = batch_part(own->batch, ray, SNL_BLOCK_RAYS);
        answer_block(own->scene, &block, pilot);
    }
}

static void answer_task(void *context, size_t task, unsigned worker) {
    (void)worker;
    const plan *own = context;
    snl_pilot pilot = {0};
    answer_blocks(own, task * BLOCKS_PER_TASK, (task + 1) * BLOCKS_PER_TASK, &pilot);
}

void snl_answer_batch(const snell_scene *scene, const snl_batch *batch, const snell_query *query) {
    snl_float_mode mode = snl_enter_standard_floats();
    plan made = make_plan(scene, batch);
    size_t whole_tasks = made.block_count / BLOCKS_PER_TASK;
    const snl_workers workers = workers_for_query(query, whole_tasks);
    if (workers.count == 1) {
        answer_blocks(&made, 0, made.block_count, &(snl_pilot){0});
    } else {
        snl_parallel_for(&workers, whole_tasks + 1, answer_task, &made);
    }
    snl_leave_standard_floats(mode);
}

void snl_query_with_kernel(const snell_scene *scene, const snell_ray *rays, snell_hit *hits,
                           bool *occluded, size_t count, snl_kernel kernel, snl_tally *tally) {
    if (!scene->kernels.trace_one) {
        snl_sheaf_job job = {.kernel = kernel, .tally = tally};
        snl_set_hit_job(&job, (snl_rays){.floats = rays}, hits ? (void *)hits : occluded, !hits);
        (void)snl_run_sheaves(scene, &job, count, &(snell_query){.threads = 1});
        return;
    }
    snl_float_mode mode = snl_enter_standard_floats();
    plan made = make_plan(scene, &(snl_batch){rays, hits, occluded, count});
    snl_pilot pilot = {.kernel = kernel, .tally = *tally};
    answer_blocks(&made, 0, made.block_count, &pilot);
    *tally = pilot.tally;
    snl_leave_standard_floats(mode);
}
