/* An old tree, the stock, around new coordinates. Primitives that are now dropped leave their
 * leaves. Those that it lacks and that are now good go into a graft, beside it under a new root.
 * Each refit makes its graft anew, so the tree does not grow with their number. */
#ifndef SNELL_ACCEL_BVH_BUILD_REFIT_H
#define SNELL_ACCEL_BVH_BUILD_REFIT_H

#include "accel/bvh/build/build.h"
#include "accel/bvh/build/graft.h"
#include "accel/leaf_rows.h"

/* With more than this share in the graft, a new build is better. */
enum { NODES_PER_CHUNK = 512, STOCK_PER_GRAFT = 16, SPARE_GRAFT = 64 };

typedef struct refitting {
    snell_scene *scene;
    const snell_scene *old;
    const snl_job *build;
    snl_bounds *node_bounds;  /* of their leaves, and then of all their children; padded */
    snl_bounds *chunk_bounds; /* not padded */
    atomic_bool dropped_some;
} refitting;

SNL_INLINE const snl_node *stock_node(const snell_scene *old, size_t index) {
    return index == 0 ? node_at(old->nodes, old->stock.root) : &old->nodes[index];
}

/* The slow way, for any leaf. Returns what is left of it, or 0. */
SNL_OUT_OF_LINE snl_reference refit_any_leaf(refitting *job, snl_reference reference,
                                             snl_bounds *box) {
    snl_leaves *leaves = &job->scene->leaves;
    const snl_leaf old = open_leaf(&job->old->leaves, reference);
    uint32_t ids[SNL_LEAF_SIZE];
    unsigned kept = 0;
    *box = empty_bounds();
    for (size_t lane = 0; lane < old.count; lane++) {
        snl_bounds own;
        ids[kept] = leaf_id(old, lane);
        if (snl_bound_primitive(job->build->source, ids[kept], &own)) {
            *box = unite(*box, own);
            kept++;
        } else {
            note_leaf_of(leaves, ids[kept], 0);
            job->dropped_some = true;
        }
    }
    const uint32_t slot = (reference >> SNL_REFERENCE_SHIFT) -
                          job->old->leaves.first_slot[old.kind] + leaves->first_slot[old.kind];
    memset(leaves->slots + (size_t)slot * SNL_SLOT_FLOATS, 0,
           slots_for(old.kind, (unsigned)old.count) * sizeof(float[SNL_SLOT_FLOATS]));
    if (kept == 0) {
        return 0;
    }
    snl_write_leaf(leaves, leaf_reference(slot, kept), ids, job->build->source);
    return leaf_reference(slot, kept);
}

SNL_INLINE octet octet_size(octet a) {
    return octet_max(a, octet_subtract(octet_splat(0), a));
}

/* The largest lane of each of three. */
SNL_INLINE quad largest_of_three(const octet rows[3]) {
    octet turned[4] = {rows[0], rows[1], rows[2], rows[2]};
    octet_transpose(turned);
    const octet largest =
        octet_max(octet_max(turned[0], turned[1]), octet_max(turned[2], turned[3]));
    return quad_max(low_quad(largest), high_quad(largest));
}

/* The proof of surely_has_area in items.c, for eight triangles. */
SNL_INLINE bool all_have_area(const octet rows[9]) {
    octet sum = octet_splat(0);
    for (int axis = 0; axis < 3; axis++) {
        const int next = (axis + 1) % 3;
        const octet forward = octet_multiply(octet_subtract(rows[3 + axis], rows[axis]),
                                             octet_subtract(rows[6 + next], rows[next]));
        const octet backward = octet_multiply(octet_subtract(rows[3 + next], rows[next]),
                                              octet_subtract(rows[6 + axis], rows[axis]));
        const octet excess =
            octet_subtract(octet_size(octet_subtract(forward, backward)),
                           octet_multiply(octet_add(octet_size(forward), octet_size(backward)),
                                          octet_splat(0x1p-21F)));
        sum = octet_add(sum, octet_add(excess, octet_size(excess)));
    }
    const int_quad proven = (low_quad(sum) > FLT_MIN) & (high_quad(sum) > FLT_MIN);
    return proven[0] & proven[1] & proven[2] & proven[3];
}

/* The quick way, for a leaf of triangles that all stay. False if it cannot tell that they do. */
SNL_INLINE bool refit_triangles(const refitting *job, snl_reference reference, snl_bounds *box) {
    const snl_leaf old = open_leaf_of_kind(&job->old->leaves, reference, SNL_TRIANGLE);
    uint32_t ids[SNL_LEAF_SIZE];
    memcpy(ids, leaf_row(old, 9), sizeof ids);
    triangle_rows gathered;
    if (!gather_triangles(old.count, ids, job->build->source, &gathered) ||
        !all_have_area(gathered.rows)) {
        return false;
    }
    store_triangles(open_leaf_of_kind(&job->scene->leaves, reference, SNL_TRIANGLE), &gathered);
    octet negated_lower[3];
    octet upper[3];
    for (int axis = 0; axis < 3; axis++) {
        const octet *rows = gathered.rows + axis;
        upper[axis] = octet_max(octet_max(rows[0], rows[3]), rows[6]);
        negated_lower[axis] =
            octet_subtract(octet_splat(0), octet_min(octet_min(rows[0], rows[3]), rows[6]));
    }
    *box = (snl_bounds){-largest_of_three(negated_lower), largest_of_three(upper)};
    return true;
}

/* A node leads to its leaves' ids, and those to indices. Each is fetched some nodes ahead. */
SNL_INLINE void fetch_for_refit(const refitting *job, size_t index) {
    enum { IDS_AHEAD = 6, INDICES_AHEAD = 3, NODES_AHEAD = 12 };
    const snl_leaves *leaves = &job->old->leaves;
    const snl_node *nodes = job->old->nodes + index;
    if (index + IDS_AHEAD >= job->old->stock.node_count) {
        return;
    }
    prefetch_bytes((uintptr_t)nodes->children + NODES_AHEAD * sizeof *nodes, 1);
    for (size_t child = 0; child < SNL_BRANCHES; child++) {
        const snl_reference later = nodes[IDS_AHEAD].children[child];
        const snl_reference sooner = nodes[INDICES_AHEAD].children[child];
        const uintptr_t ids =
            (uintptr_t)leaves->slots +
            sizeof(float) * ((size_t)(later >> SNL_REFERENCE_SHIFT) * SNL_SLOT_FLOATS +
                             9 * (later % SNL_LEAF_SIZE) + 9);
        prefetch_bytes(ids, 1);
        prefetch_bytes(ids + sizeof(uint32_t[SNL_LEAF_SIZE - 1]), 1);
        if ((sooner & SNL_IS_LEAF) && holds_triangles(leaves, sooner)) {
            const snl_leaf leaf = open_leaf_of_kind(leaves, sooner, SNL_TRIANGLE);
            fetch_indices(job->build->source, leaf_id(leaf, 0));
            fetch_indices(job->build->source, leaf_id(leaf, leaf.count - 1));
            fetch_indices(job->build->source, leaf_id(leaf, leaf.count / 2));
        }
    }
}

/* `last_leaf` lies before another worker's or another kind's, so it may spoil nothing. */
SNL_INLINE snl_bounds refit_leaves_of(refitting *job, size_t index, snl_reference last_leaf) {
    snl_node *node = &job->scene->nodes[index];
    const snl_node *old = stock_node(job->old, index);
    memcpy(node->order, old->order, sizeof node->order);
    snl_bounds all = empty_bounds();
    snl_bounds padded[SNL_BRANCHES];
    job->node_bounds[index] = empty_bounds();
    for (size_t child = 0; child < SNL_BRANCHES; child++) {
        snl_reference reference = old->children[child];
        padded[child] = empty_bounds();
        if (reference & SNL_IS_LEAF) {
            snl_bounds box;
            if (reference >= last_leaf || !refit_triangles(job, reference, &box)) {
                reference = refit_any_leaf(job, reference, &box);
            }
            padded[child] = reference ? pad_bounds(box) : box;
            all = unite(all, box);
            job->node_bounds[index] = unite(job->node_bounds[index], padded[child]);
        }
        node->children[child] = reference;
    }
    write_planes(node, padded);
    return all;
}

/* Leaves lie in the order of their nodes. */
static snl_reference last_triangle_leaf(const snell_scene *old, size_t first, size_t end) {
    snl_reference last = 0;
    while (end > first && !last) {
        const snl_node *node = stock_node(old, --end);
        for (size_t child = 0; child < SNL_BRANCHES; child++) {
            const snl_reference reference = node->children[child];
            last = (reference & SNL_IS_LEAF) && holds_triangles(&old->leaves, reference) ? reference
                                                                                         : last;
        }
    }
    return last;
}

static void refit_chunk(void *context, size_t chunk, unsigned worker) {
    (void)worker;
    refitting *job = context;
    const size_t first = chunk * NODES_PER_CHUNK;
    const size_t left = job->old->stock.node_count - first;
    const size_t end = first + (left < NODES_PER_CHUNK ? left : NODES_PER_CHUNK);
    const snl_reference last_leaf = last_triangle_leaf(job->old, first, end);
    snl_bounds all = empty_bounds();
    for (size_t index = snl_advance(job->build->progress, 1) ? first : end; index < end; index++) {
        fetch_for_refit(job, index);
        all = unite(all, refit_leaves_of(job, index, last_leaf));
    }
    job->chunk_bounds[chunk] = all;
}

/* A node's children come after it. */
static void refit_inner_children(const refitting *job) {
    enum { NODES_AHEAD = 8 };
    for (size_t index = job->old->stock.node_count; index-- > 0;) {
        snl_node *node = &job->scene->nodes[index];
        prefetch_bytes((uintptr_t)node->children - NODES_AHEAD * sizeof *node, 1);
        for (size_t child = 0; child < SNL_BRANCHES; child++) {
            const snl_reference reference = node->children[child];
            if (SNL_RARELY(reference && !(reference & SNL_IS_LEAF))) {
                const snl_bounds box = job->node_bounds[reference >> SNL_REFERENCE_SHIFT];
                set_child_bounds(node, child, box);
                job->node_bounds[index] = unite(job->node_bounds[index], box);
            }
        }
    }
}

static bool is_in_stock(const snell_scene *old, uint32_t id) {
    const snl_reference reference = leaf_holding(&old->leaves, id);
    if (!reference || old->stock.root == SNL_ROOT) {
        return reference != 0;
    }
    const snl_shape_kind kind = open_leaf(&old->leaves, reference).kind;
    return (reference >> SNL_REFERENCE_SHIFT) - old->leaves.first_slot[kind] <
           old->stock.slots[kind];
}

/* Lists an item for each good primitive that the stock lacks, but no more than `most` and one. */
static bool list_revived(const snell_scene *old, const snl_job *job, size_t most,
                         snl_array *items) {
    const size_t count =
        old->stock.root == SNL_ROOT && old->items == id_count(&old->ids) ? 0 : id_count(&old->ids);
    for (uint32_t id = SNL_FIRST_ID; id < SNL_FIRST_ID + count && items->count <= most; id++) {
        snl_bounds box;
        if (SNL_RARELY(!is_in_stock(old, id)) && snl_bound_primitive(job->source, id, &box)) {
            snl_item *item = snl_extend(job->memory, items, 1, sizeof *item);
            if (!item) {
                return false;
            }
            *item = make_item(box, id, kind_of_id(job->source, id));
        }
    }
    return true;
}

static bool add_graft(const refitting *job, snl_item *items, uint32_t count) {
    snell_scene *scene = job->scene;
    snl_item *spare = snl_allocate(job->build->memory, count, sizeof *spare + sizeof(float));
    if (!spare) {
        return false;
    }
    scene->bounds = unite(scene->bounds, bounds_of_hull(bound_items(items, count)));
    scene->stock.root = (snl_reference)scene->node_count << SNL_REFERENCE_SHIFT;
    scene->nodes[scene->node_count++] = scene->nodes[0];
    clear_node(scene->nodes);
    scene->nodes->children[0] = scene->stock.root;
    set_child_bounds(scene->nodes, 0, job->node_bounds[0]);
    grafting work = {scene, job->build->source, (float *)(void *)(spare + count), {0}};
    for (int kind = 0; kind < SNL_SHAPE_KINDS; kind++) {
        work.next_slot[kind] = scene->leaves.first_slot[kind] + scene->stock.slots[kind];
    }
    graft_items(&work, scene->nodes, 1, 1, items, spare, count);
    snl_release(spare);
    return true;
}

static bool refit_stock(refitting *job, const snl_array *revived) {
    snell_scene *scene = job->scene;
    const snell_scene *old = job->old;
    const snl_job *build = job->build;
    scene->stock = old->stock;
    scene->stock.root = SNL_ROOT;
    scene->node_count = old->stock.node_count;
    size_t slots[SNL_SHAPE_KINDS];
    for (int kind = 0; kind < SNL_SHAPE_KINDS; kind++) {
        slots[kind] = old->stock.slots[kind];
    }
    for (size_t i = 0; i < revived->count; i++) {
        slots[item_kind((const snl_item *)revived->elements + i)]++;
    }
    const size_t chunk_count = (scene->node_count + NODES_PER_CHUNK - 1) / NODES_PER_CHUNK;
    scene->nodes = snl_allocate(
        build->memory, scene->node_count + (revived->count > 0) + graft_nodes(revived->count),
        sizeof(snl_node));
    job->node_bounds =
        snl_allocate(build->memory, scene->node_count + chunk_count, sizeof(snl_bounds));
    if (!scene->nodes || !job->node_bounds ||
        !snl_allocate_leaves(&scene->leaves, slots, &old->leaves, build) ||
        !snl_begin_stage(build->progress, SNL_LEAVES_WRITTEN, chunk_count)) {
        return false;
    }
    job->chunk_bounds = job->node_bounds + scene->node_count;
    snl_parallel_for(build->workers, chunk_count, refit_chunk, job);
    if (build->progress->cancelled) {
        return false;
    }
    refit_inner_children(job);
    scene->bounds = empty_bounds();
    for (size_t chunk = 0; chunk < chunk_count; chunk++) {
        scene->bounds = unite(scene->bounds, job->chunk_bounds[chunk]);
    }
    scene->items = old->items + revived->count;
    if (job->dropped_some || old->stock.root != SNL_ROOT) {
        scene->items = revived->count;
        for (uint32_t id = SNL_FIRST_ID; id < SNL_FIRST_ID + id_count(&old->ids); id++) {
            if (!is_in_stock(old, id)) {
                note_leaf_of(&scene->leaves, id, 0);
            }
            scene->items += leaf_holding(&scene->leaves, id) != 0;
        }
    }
    return revived->count == 0 || add_graft(job, revived->elements, (uint32_t)revived->count);
}

bool FOR_THIS_ISA(snl_refit_tree)(snell_scene *scene, const snell_scene *old, const snl_job *job,
                                  bool *worn_out) {
    const size_t most = old->items / STOCK_PER_GRAFT + SPARE_GRAFT;
    snl_array revived = {0};
    refitting work = {scene, old, .build = job};
    bool done = list_revived(old, job, most, &revived);
    *worn_out = done && revived.count > most;
    if (done && !*worn_out) {
        scene->contents.repeats |= old->contents.repeats;
        done = refit_stock(&work, &revived);
    }
    snl_release(work.node_bounds);
    snl_release(revived.elements);
    return done;
}

#endif
