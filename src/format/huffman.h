/* Canonical Huffman codes, as deflate defines them. */
#ifndef SNELL_FORMAT_HUFFMAN_H
#define SNELL_FORMAT_HUFFMAN_H

#include <stdint.h>

enum { SNL_MOST_SYMBOLS = 288 };

typedef struct snl_code {
    uint16_t bits;   /* the first to be written is the lowest */
    uint16_t length; /* 0 for a symbol that never occurs */
} snl_code;

/* At least two symbols must occur, and at most 2^longest. `longest` is at most 15. */
void snl_make_huffman_codes(const uint32_t *counts, unsigned symbols, unsigned longest,
                            snl_code *codes);

#endif
