/* From the draft's plans to eight-wide nodes and packed leaves. The tree is walked twice: to count
 * what each part needs, and to write it. Workers take the parts below the top few nodes. */
#include "accel/bvh/build/site.h"
#include "base/platform.h"

/* The children of one wide node. Digit s of a rank, in hexadecimal, is the child's place from far
 * to near for rays with the sign bits s. */
typedef struct family {
    const snl_draft *members[SNL_BRANCHES];
    uint32_t ranks[SNL_BRANCHES];
    unsigned count;
} family;

#define EVERY_DIGIT UINT32_C(0x11111111)

/* The digits for which the first of two draft nodes is the nearer, judged by the axis that parts
 * their centres most. */
SNL_INLINE uint32_t first_is_nearer(const snl_draft pair[2]) {
    static const uint32_t rising[3] = {0x01010101, 0x00110011, 0x00001111};
    quad step = center_of(draft_bounds(&pair[1])) - center_of(draft_bounds(&pair[0]));
    quad size = quad_abs(step);
    int axis = size[1] > size[0];
    axis += (2 - axis) * (size[2] > size[axis]);
    return rising[axis] ^ (step[axis] < 0 ? EVERY_DIGIT : 0);
}

static void gather(family *own, const snl_draft *draft, unsigned places, bool ranked) {
    unsigned left_places = places > 1 ? draft->left_places[places - 2] : 0;
    if (left_places == 0) {
        own->ranks[own->count] = 0;
        own->members[own->count++] = draft;
        return;
    }
    unsigned first = own->count;
    gather(own, &draft->children[0], left_places, ranked);
    unsigned middle = own->count;
    gather(own, &draft->children[1], places - left_places, ranked);
    if (ranked) {
        uint32_t nearer = first_is_nearer(draft->children);
        uint32_t left_moves = nearer * (own->count - middle);
        uint32_t right_moves = (nearer ^ EVERY_DIGIT) * (middle - first);
        for (unsigned i = first; i < own->count; i++) {
            own->ranks[i] += i < middle ? left_moves : right_moves;
        }
    }
}

static void write_boxes(snl_node *node, const family *own) {
    for (unsigned first = 0; first < SNL_BRANCHES; first += 4) {
        quad corners[2][4];
        for (unsigned i = 0; i < 4; i++) {
            snl_bounds box = first + i < own->count
                                 ? pad_bounds(draft_bounds(own->members[first + i]))
                                 : empty_bounds();
            corners[0][i] = box.lower;
            corners[1][i] = box.upper;
        }
        for (int side = 0; side < 2; side++) {
            quad_transpose(corners[side]);
            for (int axis = 0; axis < 3; axis++) {
                quad_store(&node->planes[axis][side][first], corners[side][axis]);
            }
        }
    }
}

static void write_order(snl_node *node, const family *own) {
    uint32_t order[SNL_BRANCHES] = {0};
    for (uint32_t child = 1; child < SNL_BRANCHES; child++) {
        uint32_t ranks = child < own->count ? own->ranks[child] : child * EVERY_DIGIT;
        for (int signs = 0; signs < 8; signs++) {
            order[ranks >> (4 * signs) & 7] |= child << (3 * signs);
        }
    }
    memcpy(node->order, order, sizeof order);
}

/* So many nodes and slots, or the next free ones. */
typedef struct places {
    size_t nodes, slots[SNL_SHAPE_KINDS];
} places;

/* All that lies below one node. */
typedef struct part {
    const snl_draft *draft;
    size_t node;
    places places;
} part;

typedef struct collapse {
    const snl_site *site;
    snell_scene *scene;
    uint32_t largest_part;
    part *parts;
    size_t part_count;
} collapse;

typedef enum pass { COUNTING, WRITING } pass;

/* Takes places for a node's children and for all below them, and when writing fills them in. The
 * walk through the top stops at the parts, and lists them if there is a list. */
static void walk(collapse *job, const snl_draft *draft, size_t index, places *next, pass pass,
                 bool in_top) {
    family own = {.count = 0};
    if (draft->count > 0) {
        gather(&own, draft, SNL_BRANCHES, pass == WRITING);
    }
    snl_reference references[SNL_BRANCHES] = {0};
    for (unsigned i = 0; i < own.count; i++) {
        const snl_draft *child = own.members[i];
        if (child->becomes == DRAFT_NODE) {
            references[i] = (snl_reference)next->nodes++ << SNL_REFERENCE_SHIFT;
            continue;
        }
        references[i] = leaf_reference((uint32_t)next->slots[child->becomes], child->count);
        next->slots[child->becomes] += slots_for(child->becomes, child->count);
        if (pass == WRITING) {
            snl_write_leaf(&job->scene->leaves, references[i], job->site->ids + child->first,
                           job->site->source);
        }
    }
    if (pass == WRITING) {
        snl_node *node = &job->scene->nodes[index];
        write_boxes(node, &own);
        write_order(node, &own);
        memcpy(node->children, references, sizeof references);
    }
    for (unsigned i = 0; i < own.count; i++) {
        const snl_draft *child = own.members[i];
        size_t child_index = references[i] >> SNL_REFERENCE_SHIFT;
        if (child->becomes != DRAFT_NODE) {
            continue;
        }
        if (!in_top || child->count > job->largest_part) {
            walk(job, child, child_index, next, pass, in_top);
        } else if (pass == COUNTING && job->parts) {
            job->parts[job->part_count++] = (part){.draft = child, .node = child_index};
        } else if (pass == COUNTING) {
            job->part_count++;
        }
    }
}

static void count_part(void *context, size_t index, unsigned worker) {
    (void)worker;
    collapse *job = context;
    places needed = {0};
    walk(job, job->parts[index].draft, 0, &needed, COUNTING, false);
    job->parts[index].places = needed;
}

static void write_part(void *context, size_t index, unsigned worker) {
    (void)worker;
    collapse *job = context;
    part own = job->parts[index];
    for (int kind = 0; kind < SNL_SHAPE_KINDS; kind++) {
        own.places.slots[kind] += job->scene->leaves.first_slot[kind];
    }
    walk(job, own.draft, own.node, &own.places, WRITING, false);
}

/* Turns each part's needs into its first places, which follow the top's. */
static void share_out(collapse *job, places *total) {
    for (size_t i = 0; i < job->part_count; i++) {
        places needed = job->parts[i].places;
        job->parts[i].places = *total;
        total->nodes += needed.nodes;
        for (int kind = 0; kind < SNL_SHAPE_KINDS; kind++) {
            total->slots[kind] += needed.slots[kind];
        }
    }
}

bool snl_collapse(const snl_site *site, const snl_draft *root, snell_scene *scene) {
    collapse job = {site, scene, .largest_part = site->largest_subtree / 2};
    walk(&job, root, SNL_ROOT, &(places){.nodes = 1}, COUNTING, true);
    job.parts = snl_allocate_aligned(job.part_count, sizeof *job.parts);
    if (!job.parts) {
        return false;
    }
    job.part_count = 0;
    places total = {.nodes = 1};
    walk(&job, root, SNL_ROOT, &total, COUNTING, true);
    snl_parallel_for(site->workers, job.part_count, count_part, &job);
    share_out(&job, &total);

    scene->nodes = snl_allocate_aligned(total.nodes, sizeof *scene->nodes);
    scene->bytes += total.nodes * sizeof *scene->nodes;
    bool allocated = scene->nodes && snl_allocate_leaves(&scene->leaves, total.slots,
                                                         id_count(&scene->ids), &scene->bytes);
    if (allocated) {
        places next = {.nodes = 1};
        for (int kind = 0; kind < SNL_SHAPE_KINDS; kind++) {
            next.slots[kind] = scene->leaves.first_slot[kind];
        }
        walk(&job, root, SNL_ROOT, &next, WRITING, true);
        snl_parallel_for(site->workers, job.part_count, write_part, &job);
    }
    snl_free_aligned(job.parts);
    return allocated;
}
