/* From the draft to eight-wide nodes and packed leaves. The tree is taken in parts: the top few
 * nodes, and the subtrees below them, which the workers share. Each part first lists its families,
 * which tells how much room it needs, and later writes them. */
#ifndef SNELL_ACCEL_BVH_BUILD_COLLAPSE_H
#define SNELL_ACCEL_BVH_BUILD_COLLAPSE_H

#include "accel/bvh/build/family.h"
#include "accel/leaf_rows.h"

typedef struct tree_part {
    _Alignas(64) node_family *families; /* in the order of their nodes; NULL if memory ran out */
    size_t count, room;
    uint32_t root;          /* a draft node */
    uint32_t fetched;       /* the draft node up to which memory has been asked for */
    uint32_t largest_other; /* a node with no more items than this starts another part */
    uint32_t others;        /* the number of those parts */
    size_t slots[SNL_SHAPE_KINDS];
    size_t first_node, first_slot[SNL_SHAPE_KINDS];
} tree_part;

typedef struct collapse_job {
    const build_site *site;
    snell_scene *scene;
    tree_part *parts; /* the top comes first */
} collapse_job;

SNL_INLINE bool starts_other_part(const tree_part *part, const draft_node *member) {
    return draft_becomes(member) == DRAFT_NODE && member->count <= part->largest_other;
}

static bool make_room_for_families(const build_site *site, tree_part *part, size_t room) {
    node_family *grown = snl_grow(site->memory, part->families, part->count, room, sizeof *grown);
    if (!grown) {
        snl_release(part->families);
    }
    part->families = grown;
    part->room = room;
    return grown != NULL;
}

/* A subtree's drafts lie together, in the order that the walk takes, but it leaps about within them
 * too much for the processor to see that. */
SNL_INLINE void fetch_drafts(const build_site *site, tree_part *part, uint32_t parent) {
    enum { AHEAD = 192 };
    const uint32_t first = site->drafts[parent].children;
    const uint32_t start = part->fetched - first <= AHEAD ? part->fetched : first;
    part->fetched = first + AHEAD;
    for (size_t byte = start * sizeof(draft_node); byte < part->fetched * sizeof(draft_node);
         byte += 64) {
        __builtin_prefetch((const char *)site->drafts + byte);
    }
}

/* Siblings get neighbouring nodes. False if memory ran out. */
static bool list_families(const build_site *site, tree_part *part, uint32_t parent, size_t index) {
    if (part->count + SNL_BRANCHES > part->room &&
        !make_room_for_families(site, part, 2 * part->room)) {
        return false;
    }
    node_family *family = &part->families[index];
    fetch_drafts(site, part, parent);
    gather_family(site, parent, family);
    const size_t first_node = part->count;
    family->first_node = (uint32_t)first_node;
    family->first_part = 1 + part->others;
    uint32_t inner[SNL_BRANCHES];
    size_t inner_count = 0;
    for (size_t i = 0; i < family->count; i++) {
        const draft_node *member = &site->drafts[family->members[i]];
        if (draft_becomes(member) != DRAFT_NODE) {
            part->slots[draft_becomes(member)] += slots_for(draft_becomes(member), member->count);
        } else if (starts_other_part(part, member)) {
            part->others++;
        } else {
            inner[inner_count++] = family->members[i];
        }
    }
    part->count += inner_count;
    for (size_t i = 0; i < inner_count; i++) {
        if (!list_families(site, part, inner[i], first_node + i)) {
            return false;
        }
    }
    return true;
}

static void list_part(void *context, size_t index, unsigned worker) {
    (void)worker;
    enum { ITEMS_PER_FAMILY = 24 }; /* fewer than usual */
    const collapse_job *job = context;
    tree_part *part = &job->parts[index];
    if (part->families) {
        return;
    }
    size_t items = part->largest_other ? 0 : job->site->drafts[part->root].count;
    if (make_room_for_families(job->site, part,
                               items / ITEMS_PER_FAMILY + (size_t)2 * SNL_BRANCHES)) {
        part->count = 1;
        list_families(job->site, part, part->root, 0);
    }
}

static void find_other_parts(const collapse_job *job) {
    const tree_part *top = &job->parts[0];
    for (const node_family *family = top->families; family < top->families + top->count; family++) {
        tree_part *other = &job->parts[family->first_part];
        for (size_t i = 0; i < family->count; i++) {
            if (starts_other_part(top, &job->site->drafts[family->members[i]])) {
                *other++ = (tree_part){.root = family->members[i]};
            }
        }
    }
}

/* Also queues the node's leaves. */
SNL_INLINE void write_node(const collapse_job *job, const tree_part *part, size_t place,
                           size_t next_slot[SNL_SHAPE_KINDS], leaf_queue *queue) {
    const node_family *family = &part->families[place];
    snl_node *node = &job->scene->nodes[part->first_node + place];
    write_boxes(node, job->site, family);
    write_order(node, family);
    memset(node->children, 0, sizeof node->children);
    size_t next_node = part->first_node + family->first_node;
    size_t next_part = family->first_part;
    for (size_t i = 0; i < family->count; i++) {
        const draft_node *member = &job->site->drafts[family->members[i]];
        const unsigned kind = draft_becomes(member);
        if (kind == DRAFT_NODE) {
            size_t child =
                starts_other_part(part, member) ? job->parts[next_part++].first_node : next_node++;
            node->children[i] = (snl_reference)child << SNL_REFERENCE_SHIFT;
        } else {
            node->children[i] = leaf_reference((uint32_t)next_slot[kind], member->count);
            next_slot[kind] += slots_for(kind, member->count);
            queue_leaf(queue, node->children[i], job->site->ids + member->first);
        }
    }
}

static void write_part(void *context, size_t index, unsigned worker) {
    (void)worker;
    enum { FAMILIES_AHEAD = 3 };
    const collapse_job *job = context;
    const tree_part *part = &job->parts[index];
    size_t next_slot[SNL_SHAPE_KINDS];
    memcpy(next_slot, part->first_slot, sizeof next_slot);
    leaf_queue queue;
    queue.count = 0;
    for (size_t place = 0; place < part->count; place++) {
        if (place + FAMILIES_AHEAD < part->count) {
            const node_family *later = &part->families[place + FAMILIES_AHEAD];
            for (size_t i = 0; i < later->count; i++) {
                __builtin_prefetch(&job->site->drafts[later->members[i]]);
                __builtin_prefetch(&job->site->drafts[later->members[i]].plan);
            }
        }
        write_node(job, part, place, next_slot, &queue);
        if (queue.count > QUEUE_LENGTH - SNL_BRANCHES || place + 1 == part->count) {
            if (!snl_advance(job->site->progress, queue.count)) {
                return;
            }
            write_queued_leaves(&queue, &job->scene->leaves, next_slot[SNL_TRIANGLE],
                                job->site->source);
        }
    }
}

/* Allocates the scene's arrays, and gives each part its places in them. */
static bool share_out(const collapse_job *job, size_t part_count) {
    size_t nodes = 0;
    size_t slots[SNL_SHAPE_KINDS] = {0};
    for (tree_part *part = job->parts; part < job->parts + part_count; part++) {
        if (!part->families) {
            return false;
        }
        part->first_node = nodes;
        nodes += part->count;
        for (int kind = 0; kind < SNL_SHAPE_KINDS; kind++) {
            part->first_slot[kind] = slots[kind];
            slots[kind] += part->slots[kind];
        }
    }
    snell_scene *scene = job->scene;
    scene->nodes = snl_allocate(job->site->memory, nodes, sizeof *scene->nodes);
    scene->node_count = nodes;
    if (!scene->nodes || !snl_allocate_leaves(&scene->leaves, slots, NULL, job->site->job) ||
        !snl_begin_stage(job->site->progress, SNL_LEAVES_WRITTEN,
                         slots[SNL_TRIANGLE] / SNL_LEAF_SIZE)) {
        return false;
    }
    scene->stock.node_count = nodes;
    for (int kind = 0; kind < SNL_SHAPE_KINDS; kind++) {
        scene->stock.slots[kind] = (uint32_t)slots[kind];
    }
    for (tree_part *part = job->parts; part < job->parts + part_count; part++) {
        for (int kind = 0; kind < SNL_SHAPE_KINDS; kind++) {
            part->first_slot[kind] += scene->leaves.first_slot[kind];
        }
    }
    return true;
}

/* Turns the draft into the scene's nodes and leaves. False if memory ran out. */
static bool collapse_draft(const build_site *site, snell_scene *scene) {
    tree_part top = {.root = DRAFT_ROOT,
                     .largest_other = site->workers->count > 1 ? site->largest_subtree / 2 : 0};
    collapse_job job = {site, scene, &top};
    list_part(&job, 0, 0);
    const size_t part_count = 1 + (size_t)top.others;
    job.parts = top.families ? snl_allocate(site->memory, part_count, sizeof *job.parts) : NULL;
    if (!job.parts) {
        snl_release(top.families);
        return false;
    }
    job.parts[0] = top;
    if (top.others > 0) {
        find_other_parts(&job);
        snl_parallel_for(site->workers, part_count, list_part, &job);
    }
    const bool allocated = share_out(&job, part_count);
    if (allocated) {
        snl_parallel_for(site->workers, part_count, write_part, &job);
    }
    for (size_t i = 0; i < part_count; i++) {
        snl_release(job.parts[i].families);
    }
    snl_release(job.parts);
    return allocated;
}

#endif
