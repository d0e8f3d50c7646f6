#include "format/huffman.h"

#include <stdlib.h>

enum { SYMBOL_BITS = 16 };

static int compare_keys(const void *a, const void *b) {
    return (*(const uint64_t *)a > *(const uint64_t *)b) -
           (*(const uint64_t *)a < *(const uint64_t *)b);
}

/* The leaves come first and are sorted. Inner nodes are made in rising weight, so the lightest node
 * is always at the head of one of the two runs. */
static void find_depths(uint64_t *weights, unsigned leaves, unsigned *depths) {
    unsigned parents[2 * SNL_MOST_SYMBOLS] = {0};
    const unsigned root = 2 * leaves - 2;
    for (unsigned made = leaves, leaf = 0, inner = leaves; made <= root; made++) {
        weights[made] = 0;
        for (int i = 0; i < 2; i++) {
            unsigned child = leaf < leaves && (inner == made || weights[leaf] <= weights[inner])
                                 ? leaf++
                                 : inner++;
            weights[made] += weights[child];
            parents[child] = made;
        }
    }
    depths[root] = 0;
    for (unsigned node = root; node--;) {
        depths[node] = depths[parents[node]] + 1;
    }
}

static void assign_bits(snl_code *codes, unsigned symbols, unsigned longest) {
    for (unsigned length = 1, next = 0; length <= longest; length++, next *= 2) {
        for (unsigned i = 0; i < symbols; i++) {
            if (codes[i].length != length) {
                continue;
            }
            for (unsigned bit = 0; bit < length; bit++) {
                codes[i].bits = (uint16_t)(codes[i].bits << 1 | (next >> bit & 1));
            }
            next++;
        }
    }
}

void snl_make_huffman_codes(const uint32_t *counts, unsigned symbols, unsigned longest,
                            snl_code *codes) {
    uint64_t keys[SNL_MOST_SYMBOLS];
    unsigned leaves = 0;
    for (unsigned i = 0; i < symbols; i++) {
        codes[i] = (snl_code){0};
        keys[leaves] = (uint64_t)counts[i] << SYMBOL_BITS | i;
        leaves += counts[i] > 0;
    }
    qsort(keys, leaves, sizeof *keys, compare_keys);
    /* The rarest symbol lies deepest. Raising the least weight flattens the tree. */
    unsigned depths[2 * SNL_MOST_SYMBOLS] = {longest + 1};
    for (uint64_t least = 1; depths[0] > longest; least *= 2) {
        uint64_t weights[2 * SNL_MOST_SYMBOLS] = {0};
        for (unsigned i = 0; i < leaves; i++) {
            weights[i] = keys[i] >> SYMBOL_BITS > least ? keys[i] >> SYMBOL_BITS : least;
        }
        find_depths(weights, leaves, depths);
    }
    for (unsigned i = 0; i < leaves; i++) {
        codes[(uint16_t)keys[i]].length = (uint16_t)depths[i];
    }
    assign_bits(codes, symbols, longest);
}
