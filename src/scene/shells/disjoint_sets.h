/* Union-find over the numbers below a count. A set's root is its least member, so the result does
 * not depend on the order of the unions. */
#ifndef SNELL_SCENE_SHELLS_DISJOINT_SETS_H
#define SNELL_SCENE_SHELLS_DISJOINT_SETS_H

#include "base/memory.h"

/* Each number starts in a set of its own. NULL if memory ran out. */
static inline uint32_t *make_sets(snl_memory *memory, size_t count) {
    uint32_t *parents = snl_allocate(memory, count, sizeof *parents);
    for (size_t i = 0; parents && i < count; i++) {
        parents[i] = (uint32_t)i;
    }
    return parents;
}

static inline uint32_t find_root(uint32_t *parents, uint32_t member) {
    while (parents[member] != member) {
        member = parents[member] = parents[parents[member]];
    }
    return member;
}

static inline void unite_sets(uint32_t *parents, uint32_t first, uint32_t second) {
    first = find_root(parents, first);
    second = find_root(parents, second);
    parents[first < second ? second : first] = first < second ? first : second;
}

#endif
