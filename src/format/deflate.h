/* Deflate (RFC 1951) for filtered pixels, where runs of one byte are the only matches worth the
 * search. */
#ifndef SNELL_FORMAT_DEFLATE_H
#define SNELL_FORMAT_DEFLATE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* The caller may use this many bytes before the data, and as many after it. */
enum { SNL_DEFLATE_MARGIN = 8 };

typedef struct snl_deflated {
    uint8_t *memory; /* for the caller to free; NULL if there was none */
    size_t size;     /* without the margins */
    uint32_t adler;  /* of the input */
} snl_deflated;

/* Packs 1 to 2^24 bytes into blocks that end on a byte, so that the next piece can follow. */
snl_deflated snl_deflate(const uint8_t *bytes, size_t size, bool last);

#endif
