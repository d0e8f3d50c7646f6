#include "query/sheaves.h"

#include "accel/examine.h"
#include "base/float_mode.h"
#include "query/checks.h"
#include "simd/quad.h"

/* A task takes longer than starting a thread does. Brute force counts its tests. */
enum { SHEAVES_PER_TASK = 8, TESTS_PER_SHEAF = 4096 };

/* Exact in floats, and far from any line of a lattice, where crossings take longest. */
static const double PROBING_DIRECTION[3] = {0x1.6a09e6p-2, 0x1.2f1a9ep-3, 1};

typedef struct plan {
    const snl_sheaf_job *job;
    snl_errand errand;
    snl_raster raster;
    size_t count, length, block_count;
    atomic_bool out_of_memory;
} plan;

size_t snl_sheaf_length(const snell_scene *scene) {
    const size_t fitting = TESTS_PER_SHEAF / (scene->items + 1) + 1;
    return scene->layout == SNL_NO_STRUCTURE && fitting < SNL_BLOCK_RAYS ? fitting : SNL_BLOCK_RAYS;
}

static void fill_sheaf(const plan *own, size_t block, snl_sheaf *sheaf) {
    const snl_sheaf_job *job = own->job;
    sheaf->is_run = block >= own->raster.tile_count;
    if (!sheaf->is_run) {
        sheaf->length = snl_list_tile(&own->raster, block, sheaf->place);
    } else {
        const size_t first = own->raster.ray_count + (block - own->raster.tile_count) * own->length;
        sheaf->length = own->count - first < own->length ? own->count - first : own->length;
        for (size_t ray = 0; ray < sheaf->length; ray++) {
            sheaf->place[ray] = first + ray;
        }
    }
    const size_t length = sheaf->length;
    for (size_t ray = 0; job->points && ray < length; ray++) {
        snell_ray64 made = {.tmax = INFINITY};
        memcpy(made.origin, job->points + 3 * sheaf->place[ray], sizeof made.origin);
        memcpy(made.direction, PROBING_DIRECTION, sizeof made.direction);
        put_ray(sheaf, ray, &made, sheaf->place[ray]);
    }
    sheaf->coming = sheaf->going = (uintptr_t)sheaf;
    if (sheaf->is_run) {
        const size_t end = sheaf->place[0] + length;
        sheaf->coming = job->points        ? (uintptr_t)(job->points + 3 * end)
                        : job->rays.floats ? (uintptr_t)(job->rays.floats + end)
                                           : (uintptr_t)(job->rays.doubles + end);
        sheaf->going = job->goal == SNL_NEAREST_HIT
                           ? (uintptr_t)job->answers + sheaf->place[0] * job->answer_size
                           : sheaf->going;
    }
}

static void answer_blocks(plan *own, size_t first, size_t end) {
    const snl_sheaf_job *job = own->job;
    const snell_scene *scene = own->errand.scene;
    snl_memory memory = {.allocator = scene->memory.allocator};
    snl_ledger ledger = {.memory = &memory};
    snl_pilot pilot = {.kernel = job->kernel, .tally = job->tally ? *job->tally : (snl_tally){0}};
    snl_sheaf sheaf;
    start_sheaf(&sheaf, &own->errand, job->rays);
    sheaf.ledger =
        lists_crossings(job->goal) || (job->goal > SNL_ANY_HIT && scene->contents.repeats) ? &ledger
                                                                                           : NULL;
    for (size_t block = first; block < end && block < own->block_count && !own->out_of_memory;
         block++) {
        fill_sheaf(own, block, &sheaf);
        snl_answer_sheaf(scene, &sheaf, &pilot);
        if (ledger.out_of_memory || !job->drain(job, &sheaf, block)) {
            own->out_of_memory = true;
        }
    }
    if (sheaf.ledger) {
        snl_close_ledger(&ledger);
    }
    if (job->tally) {
        *job->tally = pilot.tally;
    }
}

static void answer_task(void *context, size_t task, unsigned worker) {
    (void)worker;
    answer_blocks(context, task * SHEAVES_PER_TASK, (task + 1) * SHEAVES_PER_TASK);
}

/* One ray that needs no ledger needs no plan either. */
SNL_OUT_OF_LINE void answer_alone(const snl_errand *errand, const snl_sheaf_job *job) {
    snl_sheaf sheaf;
    start_sheaf(&sheaf, errand, (snl_rays){0});
    const snell_ray64 ray = job->rays.floats ? widen_ray(job->rays.floats) : *job->rays.doubles;
    put_ray(&sheaf, 0, &ray, 0);
    sheaf.length = 1;
    snl_tally tally = {0};
    walk_ray(&sheaf, 0, &tally, NULL);
    job->drain(job, &sheaf, 0);
}

snell_status snl_run_sheaves(const snell_scene *scene, const snl_sheaf_job *job, size_t count,
                             const snell_query *query) {
    const snl_errand errand = {scene, job->goal, job->rays.floats != NULL,
                               has_rules(query) ? query : NULL, query ? query->costs : NULL};
    const snl_float_mode mode = snl_enter_standard_floats();
    if (count == 1 && job->goal <= SNL_ANY_HIT && !errand.costs && !job->tally) {
        answer_alone(&errand, job);
        snl_leave_standard_floats(mode);
        return SNELL_OK;
    }
    plan made = {job, errand, .count = count, .length = snl_sheaf_length(scene)};
    if (count > SNL_BLOCK_RAYS && scene->walks.sheaf && !job->points &&
        job->goal != SNL_LIST_CROSSINGS) {
        made.raster = snl_find_raster(job->rays, count);
    }
    made.block_count = blocks_in(&made.raster, count, made.length);
    const size_t whole_tasks = made.block_count / SHEAVES_PER_TASK;
    const snl_workers workers = workers_for_query(query, whole_tasks);
    if (workers.count == 1) {
        answer_blocks(&made, 0, made.block_count);
    } else {
        snl_parallel_for(&workers, whole_tasks + 1, answer_task, &made);
    }
    snl_leave_standard_floats(mode);
    return made.out_of_memory
               ? SNL_FAIL(SNELL_OUT_OF_MEMORY, "there is no memory for the rays' crossings")
               : SNELL_OK;
}

/* Four hits in doubles, on a scene of one geometry and no instance. */
SNL_INLINE void write_four_hits(const snl_sheaf *sheaf, size_t first, snell_hit64 *hits) {
    const int_quad ids = (int_quad)quad_load(sheaf->id + first);
    const int_quad missed = ids == (int32_t)SNELL_NONE;
    const quad geometries = (quad)missed;
    const quad primitives = (quad)((ids - SNL_FIRST_ID) | missed);
    const quad u = quad_load(sheaf->u + first);
    const quad v = quad_load(sheaf->v + first);
    const quad weights[2] = {QUAD_SHUFFLE(u, v, 0, 4, 1, 5), QUAD_SHUFFLE(u, v, 2, 6, 3, 7)};
    const quad names[2] = {QUAD_SHUFFLE(primitives, geometries, 0, 4, 1, 5),
                           QUAD_SHUFFLE(primitives, geometries, 2, 6, 3, 7)};
    const quad rest = (quad)(int_quad){(int32_t)SNELL_NONE, 0, (int32_t)SNELL_NONE, 0};
    for (size_t pair = 0; pair < 2; pair++) {
        const quad t = quad_select((int_quad)QUAD_SHUFFLE(names[pair], names[pair], 1, 1, 3, 3),
                                   quad_load((double[2]){INFINITY, INFINITY}),
                                   quad_load(sheaf->t + first + 2 * pair));
        char *even = (char *)&hits[sheaf->place[first + 2 * pair]];
        char *odd = (char *)&hits[sheaf->place[first + 2 * pair + 1]];
        quad_store(even, QUAD_SHUFFLE(t, weights[pair], 0, 1, 4, 5));
        quad_store(even + sizeof(quad), QUAD_SHUFFLE(names[pair], rest, 0, 1, 4, 5));
        quad_store(odd, QUAD_SHUFFLE(t, weights[pair], 2, 3, 6, 7));
        quad_store(odd + sizeof(quad), QUAD_SHUFFLE(names[pair], rest, 2, 3, 6, 7));
    }
}

static bool drain_hits(const snl_sheaf_job *job, const snl_sheaf *sheaf, size_t block) {
    (void)block;
    const snell_scene *scene = sheaf->errand->scene;
    const size_t length = sheaf->length;
    const bool is_narrow = job->rays.floats;
    void *const answers = job->answers;
    size_t ray = 0;
    if (!is_narrow && scene->geometry_count == 1 && scene->instance_count == 0) {
        for (; ray + 4 <= length; ray += 4) {
            write_four_hits(sheaf, ray, answers);
        }
    }
    for (; ray < length; ray++) {
        const snell_id name = public_id(scene, sheaf->instance[ray], sheaf->id[ray]);
        const double ends[2] = {sheaf->t[ray], INFINITY};
        const double t = ends[sheaf->id[ray] == SNELL_NONE];
        if (is_narrow) {
            ((snell_hit *)answers)[sheaf->place[ray]] =
                (snell_hit){(float)t,       sheaf->u[ray], sheaf->v[ray],
                            name.primitive, name.geometry, name.instance};
            continue;
        }
        snell_hit64 *hit = (snell_hit64 *)answers + sheaf->place[ray];
        hit->t = t;
        hit->u = sheaf->u[ray];
        hit->v = sheaf->v[ray];
        hit->primitive = name.primitive;
        hit->geometry = name.geometry;
        /* Its padding too, so that hits compare as bytes. */
        memcpy((char *)hit + offsetof(snell_hit64, instance), (uint32_t[2]){name.instance, 0},
               sizeof *hit - offsetof(snell_hit64, instance));
    }
    return true;
}

static bool drain_occlusions(const snl_sheaf_job *job, const snl_sheaf *sheaf, size_t block) {
    (void)block;
    bool *const occluded = job->answers;
    const size_t length = sheaf->length;
    for (size_t ray = 0; ray < length; ray++) {
        occluded[sheaf->place[ray]] = sheaf->id[ray] != SNELL_NONE;
    }
    return true;
}

void snl_set_hit_job(snl_sheaf_job *job, snl_rays rays, void *answers, bool any_hit) {
    job->goal = any_hit ? SNL_ANY_HIT : SNL_NEAREST_HIT;
    job->rays = rays;
    job->drain = any_hit ? drain_occlusions : drain_hits;
    job->answers = answers;
    job->answer_size = rays.floats ? sizeof(snell_hit) : sizeof(snell_hit64);
}
