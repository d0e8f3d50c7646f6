#include "accel/forks.h"

/* The top is split down to this share of the items, for any number of workers. */
enum { SUBTREES = 32, SMALLEST_SHARED = 2048, SPARE_BUDGET = 1024, BUDGET_PER_ITEM = 6 };

/* A run of forks in their final order: one of the top, or a whole subtree. Until the buckets are
 * made, a leaf has the number of its ids in place of one. */
typedef struct stretch {
    _Alignas(64) snl_branch branch; /* has items if it is still to be drafted */
    snl_array forks, ids;
} stretch;

typedef struct forking {
    const snl_job *build;
    const snell_build_options *options;
    const snl_split_rule *rule;
    uint32_t leaf_size, max_depth, largest_subtree;
    snl_array stretches;
    atomic_bool abandoned;
} forking;

static void add_fork(forking *job, stretch *run, snl_fork fork) {
    snl_fork *place = snl_extend(job->build->memory, &run->forks, 1, sizeof fork);
    if (place) {
        *place = fork;
    } else {
        job->abandoned = true;
    }
}

static void add_leaf(forking *job, stretch *run, const snl_branch *branch) {
    uint32_t *ids = snl_extend(job->build->memory, &run->ids, branch->count, sizeof *ids);
    for (uint32_t i = 0; ids && i < branch->count; i++) {
        ids[i] = item_id(&branch->items[i]);
    }
    if (!ids) {
        job->abandoned = true;
    }
    add_fork(job, run, (snl_fork){SNL_NO_AXIS, .bucket = branch->count});
}

/* Adds the branch's own fork, and releases its items. False if that was a leaf. */
static bool fork_once(forking *job, stretch *run, const snl_branch *whole, snl_branch sides[2]) {
    snl_split split;
    bool forks = !job->abandoned && whole->count > job->leaf_size &&
                 whole->depth < job->max_depth && job->rule->choose(job->options, whole, &split);
    for (int side = 0; forks && side < 2; side++) {
        const size_t share =
            whole->budget * split.counts[side] / ((size_t)split.counts[0] + split.counts[1]);
        sides[side] = (snl_branch){
            .items = snl_allocate(job->build->memory, split.counts[side], sizeof(snl_item)),
            split.counts[side],
            whole->depth + 1,
            share};
    }
    if (forks && (!sides[0].items || !sides[1].items ||
                  !snl_advance_by_part(job->build->progress, whole->count, sides[0].count) ||
                  !snl_advance_by_part(job->build->progress, whole->count, sides[1].count))) {
        snl_release(sides[0].items);
        snl_release(sides[1].items);
        job->abandoned = true;
        forks = false;
    }
    if (forks) {
        job->rule->divide(job->build->source, whole, &split, sides);
        add_fork(job, run, split.fork);
    } else if (!job->abandoned) {
        add_leaf(job, run, whole);
    }
    snl_release(whole->items);
    return forks;
}

/* What the first side leaves of its budget goes to the second. */
static void draft_branch(forking *job, stretch *run, const snl_branch *whole) {
    snl_branch sides[2];
    if (fork_once(job, run, whole, sides)) {
        const size_t before = run->ids.count;
        draft_branch(job, run, &sides[0]);
        sides[1].budget = whole->budget - (run->ids.count - before);
        draft_branch(job, run, &sides[1]);
    }
}

static void draft_stretch(void *context, size_t index, unsigned worker) {
    (void)worker;
    forking *job = context;
    stretch *run = (stretch *)job->stretches.elements + index;
    if (run->branch.items) {
        draft_branch(job, run, &run->branch);
    }
}

static void draft_top(forking *job, const snl_branch *whole) {
    stretch *run = snl_extend(job->build->memory, &job->stretches, 1, sizeof *run);
    if (!run) {
        job->abandoned = true;
        snl_release(whole->items);
        return;
    }
    *run = (stretch){.branch = {.items = NULL}};
    snl_branch sides[2];
    if (whole->count <= job->largest_subtree) {
        run->branch = *whole;
    } else if (fork_once(job, run, whole, sides)) {
        draft_top(job, &sides[0]);
        draft_top(job, &sides[1]);
    }
}

/* Appends a stretch's array to the whole one, if there is that, and releases it. */
static void join_array(snl_array *part, void *whole, size_t *count, size_t size) {
    if (whole && part->count > 0) {
        memcpy((char *)whole + *count * size, part->elements, part->count * size);
    }
    *count += part->count;
    snl_release(part->elements);
}

static bool make_buckets(snell_scene *scene, const snl_job *build, snl_fork *forks,
                         const uint32_t *ids) {
    const size_t leaves = (scene->node_count + 1) / 2;
    uint32_t *starts = snl_allocate(build->memory, 2 * leaves + 1, sizeof *starts);
    if (!starts) {
        return false;
    }
    snl_reference *buckets = starts + leaves + 1;
    starts[0] = 0;
    for (size_t i = 0, leaf = 0; i < scene->node_count; i++) {
        if (forks[i].axis == SNL_NO_AXIS) {
            starts[leaf + 1] = starts[leaf] + forks[i].bucket;
            leaf++;
        }
    }
    const bool made =
        snl_fill_buckets(scene, build, ids, starts, leaves, buckets) && !build->progress->cancelled;
    for (size_t i = 0, leaf = 0; made && i < scene->node_count; i++) {
        if (forks[i].axis == SNL_NO_AXIS) {
            forks[i].bucket = buckets[leaf++];
        }
    }
    snl_release(starts);
    return made;
}

static snl_fork *join_stretches(snell_scene *scene, forking *job) {
    stretch *runs = job->stretches.elements;
    size_t fork_count = 0;
    size_t ids_count = 0;
    for (size_t i = 0; i < job->stretches.count; i++) {
        fork_count += runs[i].forks.count;
        ids_count += runs[i].ids.count;
    }
    snl_memory *memory = job->build->memory;
    snl_fork *forks = job->abandoned ? NULL : snl_allocate(memory, fork_count, sizeof *forks);
    uint32_t *ids = forks ? snl_allocate(memory, ids_count, sizeof *ids) : NULL;
    ids_count = 0;
    for (size_t i = 0; i < job->stretches.count; i++) {
        join_array(&runs[i].forks, forks, &scene->node_count, sizeof *forks);
        join_array(&runs[i].ids, ids, &ids_count, sizeof *ids);
    }
    snl_release(runs);
    if (!ids || !make_buckets(scene, job->build, forks, ids)) {
        snl_release(forks);
        forks = NULL;
    }
    snl_release(ids);
    return forks;
}

snl_fork *snl_build_forks(snell_scene *scene, const snl_job *job, const snl_split_rule *rule) {
    snl_item *items = snl_list_items(scene, job);
    if (!items) {
        return NULL;
    }
    const snell_build_options *options = &scene->options;
    forking work = {job,
                    options,
                    rule,
                    options->leaf_size ? options->leaf_size : rule->leaf_size,
                    options->max_depth ? options->max_depth : rule->max_depth,
                    .largest_subtree = (uint32_t)(scene->items / SUBTREES + SMALLEST_SHARED)};
    const size_t budget = BUDGET_PER_ITEM * scene->items + SPARE_BUDGET;
    draft_top(&work, &(snl_branch){scene->bounds, items, (uint32_t)scene->items, 0,
                                   budget < SNL_MOST_SLOTS ? budget : SNL_MOST_SLOTS - 1});
    snl_parallel_for(job->workers, work.stretches.count, draft_stretch, &work);
    return join_stretches(scene, &work);
}
