/* For instruction sets that cannot compress a vector in one step. */
#ifndef SNELL_SIMD_COMPRESS_TABLE_H
#define SNELL_SIMD_COMPRESS_TABLE_H

#include <stdint.h>

/* Byte k of entry m is the position of the k-th set bit of m. */
extern const uint64_t snl_compress_table[256] __attribute__((visibility("hidden")));

#endif
