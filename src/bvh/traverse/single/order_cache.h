/* Remembers, for the nodes that a caller's last rays visited, which children they entered and in
 * what order.
 *
 * A single ray waits at each node for its box test, since that chooses the next node. But a program
 * that sends coherent rays one by one gets nearly the same choices each time. So the traversal only
 * compares its test with the remembered one, and takes the children from here. The processor
 * predicts that comparison, and goes on to the next nodes without waiting.
 *
 * No answer depends on a cache: an entry is used only if it names exactly the children that the ray
 * enters, and any order of those is right. So it may be of another node, scene or thread. */
#ifndef SNELL_BVH_TRAVERSE_SINGLE_ORDER_CACHE_H
#define SNELL_BVH_TRAVERSE_SINGLE_ORDER_CACHE_H

#include "bvh/traverse/ordered_stack.h"

/* A bit for each child in the top byte. Below it, three bits name each of those, with the farthest
 * lowest. */
typedef uint32_t child_order;
enum { ENTERED_SHIFT = 24, CACHED_NODES = 512, INSTANCE_SHIFTS_LOG2 = 8, ORDER_CACHES_LOG2 = 7 };

/* A cache earns credit for each descent toward a leaf, and loses some for each wrong entry. These
 * weights balance where it stops saving time. */
enum { FIRST_CREDIT = 64, MOST_CREDIT = 1024, DESCENT_CREDIT = 3, MISS_PENALTY = 4 };

/* Thread-local storage would be simpler, but a library that was loaded by dlopen allocates it, and
 * small calls promise not to allocate. */
typedef struct snl_order_cache {
    /* The one caller that may write the rest, or 0. Others read only this cache line. */
    _Alignas(128) atomic_uintptr_t owner;
    _Alignas(128) atomic_int credit;
    _Atomic child_order orders[CACHED_NODES + (1 << INSTANCE_SHIFTS_LOG2)];
} snl_order_cache;

extern snl_order_cache snl_order_caches[1 << ORDER_CACHES_LOG2];

#define READ_RELAXED(object) atomic_load_explicit(object, memory_order_relaxed)
#define WRITE_RELAXED(object, value) atomic_store_explicit(object, value, memory_order_relaxed)

SNL_INLINE uint32_t hash_to_bits(uintptr_t value, unsigned bits) {
    return (uint32_t)(value * UINT64_C(0x9e3779b97f4a7c15) >> (64 - bits));
}

/* `caller` is an address on the caller's stack, which tells threads apart, and often kinds of ray
 * too. Returns NULL if it has no cache. It takes one at about every 256th ray, chosen by a hash of
 * `ray_bits`, since a count would be a write that threads contend for. */
SNL_INLINE snl_order_cache *find_order_cache(uintptr_t caller, uint32_t ray_bits) {
    snl_order_cache *cache = &snl_order_caches[hash_to_bits(caller, ORDER_CACHES_LOG2)];
    if (READ_RELAXED(&cache->owner) == caller) {
        return cache;
    }
    if (SNL_USUALLY(hash_to_bits(ray_bits, 8) != 0)) {
        return NULL;
    }
    WRITE_RELAXED(&cache->owner, caller);
    WRITE_RELAXED(&cache->credit, FIRST_CREDIT);
    return cache;
}

/* Instances of one part have the same nodes but not the same rays, so each starts elsewhere. */
SNL_INLINE _Atomic child_order *orders_for_instance(snl_order_cache *cache, uint32_t instance) {
    return cache->orders + hash_to_bits(instance, INSTANCE_SHIFTS_LOG2);
}

/* A caller whose rays differ too much gives its cache up. */
SNL_INLINE void settle_credit(snl_order_cache *cache, int gained) {
    const int credit = READ_RELAXED(&cache->credit) + gained;
    WRITE_RELAXED(&cache->credit, credit < MOST_CREDIT ? credit : MOST_CREDIT);
    if (SNL_RARELY(credit < 0)) {
        WRITE_RELAXED(&cache->owner, 0);
    }
}

/* push_children, for an order that has some child. */
SNL_INLINE snl_reference push_in_order(const snl_node *node, child_order order,
                                       const float distances[SNL_BRANCHES], stack_entry **top) {
    for (unsigned left = order >> ENTERED_SHIFT; (left &= left - 1); order >>= 3) {
        *(*top)++ = make_entry(node->children[order & 7], &distances[order & 7]);
        SNL_OPAQUE(*top); /* or the compiler counts the children a second time */
    }
    return node->children[order & 7];
}

#endif
