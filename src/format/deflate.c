#include "format/deflate.h"

#include "format/huffman.h"

#include <stdlib.h>
#include <string.h>

enum {
    END_OF_BLOCK = 256,
    SYMBOLS = 286,
    LONGEST_CODE = 15,
    SHORTEST_MATCH = 3,
    LONGEST_MATCH = 258,
    SHORTEST_RUN = 8, /* fewer repeats cost no more as literals */
    LENGTH_SYMBOLS = 19,
    LONGEST_LENGTH_CODE = 7,
    MOST_FRAMING_BYTES = 320, /* the header, the ending and a store's overrun */
    ADLER_MODULUS = 65521
};

/* Some literals, then repeats of the byte before. The last stretch has none of those. */
typedef struct stretch {
    uint32_t literals, repeats;
} stretch;

typedef struct match {
    unsigned symbol, extra, extra_bits;
} match;

typedef struct bit_writer {
    uint8_t *at;
    uint64_t pending;
    unsigned count;
} bit_writer;

static match match_of_length(unsigned length) {
    if (length == LONGEST_MATCH) {
        return (match){SYMBOLS - 1, 0, 0};
    }
    unsigned rest = length - SHORTEST_MATCH;
    unsigned extra_bits = 29 - (unsigned)__builtin_clz(rest | 4);
    return (match){END_OF_BLOCK + 1 + 4 * extra_bits + (rest >> extra_bits),
                   rest & ((1U << extra_bits) - 1), extra_bits};
}

static inline bool starts_run(const uint8_t *at, const uint8_t *end) {
    return end - at >= SHORTEST_RUN && memcmp(at, at - 1, SHORTEST_RUN) == 0;
}

/* Fills in the stretches, counts their symbols and returns the Adler-32 checksum. */
static uint32_t scan(const uint8_t *at, size_t size, stretch *stretches, uint32_t *counts) {
    const uint8_t *const end = at + size;
    uint64_t sum = 1;
    uint64_t sum_of_sums = 0;
    for (bool first = true;; first = false) {
        const uint8_t *const start = at;
        for (; at < end && ((first && at == start) || !starts_run(at, end)); at++) {
            counts[*at]++;
            sum += *at;
            sum_of_sums += sum;
        }
        if (at == end) {
            *stretches = (stretch){(uint32_t)(at - start), 0};
            return (uint32_t)(sum_of_sums % ADLER_MODULUS << 16 | sum % ADLER_MODULUS);
        }
        const uint8_t *const limit = end - at < LONGEST_MATCH ? end : at + LONGEST_MATCH;
        uint32_t repeats = SHORTEST_RUN;
        while (starts_run(at + repeats, limit)) {
            repeats += SHORTEST_RUN;
        }
        while (at + repeats < limit && at[repeats] == *at) {
            repeats++;
        }
        counts[match_of_length(repeats).symbol]++;
        sum_of_sums += repeats * sum + (uint64_t)*at * (repeats * (repeats + 1) / 2);
        sum += (uint64_t)*at * repeats;
        *stretches++ = (stretch){(uint32_t)(at - start), repeats};
        at += repeats;
    }
}

/* At most 56 bits may be added between flushes. */
static inline void add_bits(bit_writer *out, uint64_t bits, unsigned count) {
    out->pending |= bits << out->count;
    out->count += count;
}

static inline void add_code(bit_writer *out, snl_code code) {
    add_bits(out, code.bits, code.length);
}

static inline void flush(bit_writer *out) {
    for (unsigned i = 0; i < 8; i++) {
        out->at[i] = (uint8_t)(out->pending >> 8 * i);
    }
    out->at += out->count / 8;
    out->pending >>= out->count & ~7U;
    out->count %= 8;
}

/* There is one distance, 1, and its code is a zero bit. */
static bit_writer write_header(bit_writer out, const snl_code codes[SYMBOLS], bool last) {
    static const uint8_t order[LENGTH_SYMBOLS] = {16, 17, 18, 0, 8,  7, 9,  6, 10, 5,
                                                  11, 4,  12, 3, 13, 2, 14, 1, 15};
    uint32_t counts[LENGTH_SYMBOLS] = {[1] = 1};
    for (int i = 0; i < SYMBOLS; i++) {
        counts[codes[i].length]++;
    }
    snl_code length_codes[LENGTH_SYMBOLS];
    snl_make_huffman_codes(counts, LENGTH_SYMBOLS, LONGEST_LENGTH_CODE, length_codes);
    add_bits(&out, last, 1);
    add_bits(&out, 2, 2); /* the block brings its own codes */
    add_bits(&out, SYMBOLS - 257, 5);
    add_bits(&out, 0, 5);
    add_bits(&out, LENGTH_SYMBOLS - 4, 4);
    for (int i = 0; i < LENGTH_SYMBOLS; i++) {
        add_bits(&out, length_codes[order[i]].length, 3);
        flush(&out);
    }
    for (int i = 0; i <= SYMBOLS; i++) {
        add_code(&out, length_codes[i < SYMBOLS ? codes[i].length : 1]);
        flush(&out);
    }
    return out;
}

static bit_writer write_stretches(bit_writer out, const snl_code codes[SYMBOLS], const uint8_t *at,
                                  const stretch *next) {
    for (;; next++) {
        const uint8_t *const end = at + next->literals;
        for (; end - at >= 3; at += 3) {
            add_code(&out, codes[at[0]]);
            add_code(&out, codes[at[1]]);
            add_code(&out, codes[at[2]]);
            flush(&out);
        }
        for (; at < end; at++) {
            add_code(&out, codes[*at]);
        }
        if (!next->repeats) {
            add_code(&out, codes[END_OF_BLOCK]);
            return out;
        }
        match run = match_of_length(next->repeats);
        add_code(&out, codes[run.symbol]);
        add_bits(&out, run.extra, run.extra_bits + 1);
        flush(&out);
        at += next->repeats;
    }
}

/* An empty stored block brings any but the last piece to a byte. */
static uint8_t *write_ending(bit_writer out, bool last) {
    add_bits(&out, 0, last ? 0 : 3);
    add_bits(&out, 0, -out.count % 8);
    flush(&out);
    add_bits(&out, last ? 0 : 0xffff0000, last ? 0 : 32);
    flush(&out);
    return out.at;
}

snl_deflated snl_deflate(const uint8_t *bytes, size_t size, bool last) {
    snl_deflated result = {0};
    stretch *stretches = malloc((size / SHORTEST_RUN + 1) * sizeof *stretches);
    if (!stretches) {
        return result;
    }
    uint32_t counts[SYMBOLS] = {[END_OF_BLOCK] = 1};
    result.adler = scan(bytes, size, stretches, counts);
    snl_code codes[SYMBOLS];
    snl_make_huffman_codes(counts, SYMBOLS, LONGEST_CODE, codes);
    size_t most_bits = 0;
    for (int i = 0; i < SYMBOLS; i++) { /* a match adds up to five bits, and its distance one */
        most_bits += (size_t)counts[i] * (codes[i].length + (i > END_OF_BLOCK ? 6 : 0));
    }
    result.memory = malloc(most_bits / 8 + MOST_FRAMING_BYTES + (size_t)2 * SNL_DEFLATE_MARGIN);
    if (result.memory) {
        uint8_t *const start = result.memory + SNL_DEFLATE_MARGIN;
        bit_writer out = write_header((bit_writer){.at = start}, codes, last);
        out = write_stretches(out, codes, bytes, stretches);
        result.size = (size_t)(write_ending(out, last) - start);
    }
    free(stretches);
    return result;
}
