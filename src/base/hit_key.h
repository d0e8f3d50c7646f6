#ifndef SNELL_BASE_HIT_KEY_H
#define SNELL_BASE_HIT_KEY_H

#include "base/bits.h"

#include <snell/snell.h>

/* A hit's primitive and geometry as one number, for finding runs of hits on one shape. */
SNL_INLINE uint64_t hit_key(const snell_hit *hit) {
    return (uint64_t)hit->geometry << 32 | hit->primitive;
}

#endif
