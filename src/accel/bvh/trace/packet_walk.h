/* The packet kernel's walk. The whole beam picks a node's children, and the groups' beams then say
 * which groups go into each. A group that costs more than the stream kernel would is handed back.
 */
#ifndef SNELL_ACCEL_BVH_TRACE_PACKET_WALK_H
#define SNELL_ACCEL_BVH_TRACE_PACKET_WALK_H

#include "accel/bvh/trace/packet_account.h"

#if GENERAL
#include "accel/bvh/general/packet_leaf.h"
#else
#include "accel/bvh/trace/packet_leaf.h"
#endif

enum { PACKET_STACK = 96 };

typedef struct packet_stop {
    vfloat entries[GROUP_VECTORS]; /* the depth at which each group enters */
    child_box box;
    unsigned groups; /* that came to the parent */
} packet_stop;

SNL_INLINE facing_box face_children(const packet *own, const snl_node *node) {
    const uint8_t *renamed = renamed_axes[own->depth_axis];
    facing_box boxes;
    for (size_t axis = 0; axis < 2; axis++) {
        boxes.planes[2 * axis] = load_eight(node->planes[renamed[axis]][0]) - own->anchor[axis];
        boxes.planes[2 * axis + 1] = own->anchor[axis] - load_eight(node->planes[renamed[axis]][1]);
    }
    size_t backward = own->forward < 0;
    boxes.near = (load_eight(node->planes[renamed[2]][backward]) - own->anchor[2]) * own->forward;
    boxes.far = (load_eight(node->planes[renamed[2]][!backward]) - own->anchor[2]) * own->forward;
    return boxes;
}

SNL_INLINE unsigned groups_going_to(const packet *own, const packet_stop *stop) {
    unsigned groups = 0;
    for (unsigned vector = 0; vector < GROUP_VECTORS; vector++) {
        groups |= mask_bits(at_most(stop->entries[vector], own->groups[vector].far))
                  << vector * LANES;
    }
    return groups & stop->groups;
}

/* Stacks the children that some group enters, the nearest on top. Returns the new top. */
SNL_INLINE packet_stop *stack_children(const packet *own, const snl_node *node, unsigned groups,
                                       packet_stop *top) {
    const address_map addresses = own->block->scene->addresses;
    const facing_box boxes = face_children(own, node);
    vint order = (vint)load_eight((const float *)(const void *)node->order) >> (3 * own->signs) & 7;
    vfloat entries = (vfloat)permute((vint)enter_box(&own->whole, &boxes), order);
    for (unsigned entered = mask_bits(less(entries, splat(INFINITY))) & 0xff; entered;) {
        size_t child = (size_t)order[take_bit(&entered)];
        prefetch_child(&addresses, node->children[child]);
        facing_box box = {.near = splat(boxes.near[child]), .far = splat(boxes.far[child])};
        for (int side = 0; side < SIDES; side++) {
            box.planes[side] = splat(boxes.planes[side][child]);
        }
        for (int vector = 0; vector < GROUP_VECTORS; vector++) {
            top->entries[vector] = enter_box(&own->groups[vector], &box);
        }
        top->groups = groups;
        top->box = (child_box){node, child};
        top += groups_going_to(own, top) != 0;
    }
    return top;
}

/* Returns the members that it finished. The others keep the hits found so far. Adds the
 * account's loss to *loss. */
SNL_INLINE unsigned walk_packet(packet *own, unsigned loose, bool unlimited, int64_t *loss) {
    const snell_scene *scene = own->block->scene;
    account books;
    open_account(&books, own, loose, unlimited);
    packet_stop stack[PACKET_STACK + SNL_BRANCHES];
    packet_stop *top = stack;
    const snl_node *node = node_at(scene->nodes, SNL_ROOT);
    unsigned groups = own->members;
    for (;;) {
        if (node) {
            top = stack_children(own, node, groups, top);
            if (SNL_RARELY(top > stack + PACKET_STACK)) {
                return 0;
            }
            node = NULL;
        }
        if (top == stack) {
            *loss += books.loss;
            return own->members & ~books.handed_back;
        }
        top--;
        fetch_ahead(own->block);
        groups = groups_going_to(own, top);
        if (!groups) {
            continue;
        }
        snl_reference reference = top->box.parent->children[top->box.child];
        bool is_leaf = reference & SNL_IS_LEAF;
        visitors admitted =
            admit_groups(own, &books, top->box, groups, is_leaf ? LEAF_PRICES : NODE_PRICES);
        groups = admitted.groups;
        if (!groups) {
            continue;
        }
        if (!is_leaf) {
            node = node_at(scene->nodes, reference);
        } else if (holds_triangles(&scene->leaves, reference)) {
            test_triangle_leaf(own, open_leaf_of_kind(&scene->leaves, reference, SNL_TRIANGLE),
                               top->box, admitted);
        } else if (GENERAL && open_leaf(&scene->leaves, reference).kind == SNL_INSTANCE) {
            hand_back(own, &books, groups); /* only the stream enters instances */
        } else {
            test_other_leaf(own, open_leaf(&scene->leaves, reference), top->box, groups);
        }
    }
}

#endif
