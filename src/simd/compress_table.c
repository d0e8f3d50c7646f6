#include "simd/compress_table.h"

#define BIT(m, i) (((m) >> (i)) & 1U)
/* Puts position i in front of the later ones, if bit i is set. */
#define PREPEND(m, i, later) (((later) << (8 * BIT(m, i))) + (uint64_t)(i)*BIT(m, i))
#define HIGH_FOUR(m) PREPEND(m, 4, PREPEND(m, 5, PREPEND(m, 6, PREPEND(m, 7, UINT64_C(0)))))
#define ENTRY(m) PREPEND(m, 0, PREPEND(m, 1, PREPEND(m, 2, PREPEND(m, 3, HIGH_FOUR(m)))))
#define ENTRIES_4(m) ENTRY(m), ENTRY((m) + 1), ENTRY((m) + 2), ENTRY((m) + 3)
#define ENTRIES_16(m) ENTRIES_4(m), ENTRIES_4((m) + 4), ENTRIES_4((m) + 8), ENTRIES_4((m) + 12)
#define ENTRIES_64(m)                                                                              \
    ENTRIES_16(m), ENTRIES_16((m) + 16), ENTRIES_16((m) + 32), ENTRIES_16((m) + 48)

const uint64_t snl_compress_table[256] = {ENTRIES_64(0U), ENTRIES_64(64U), ENTRIES_64(128U),
                                          ENTRIES_64(192U)};
