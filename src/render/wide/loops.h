/* The loops that every ray passes through. Each is written once, and compiled for each instruction
 * set by a file in this folder. Lanes never mix and no operation is fused, so all give the same
 * bits. */
#ifndef SNELL_RENDER_WIDE_LOOPS_H
#define SNELL_RENDER_WIDE_LOOPS_H

#include "render/lit_points.h"
#include "render/pinhole.h"

/* Lists are padded to a multiple of this on every instruction set, so that batches split alike. */
enum { SNL_MOST_LANES = 16 };

struct snl_wavefront;

typedef struct snl_loops {
    /* The rays through points of the picture, which are given one unit ahead, to the right and
     * down. All three arrays must reach to a multiple of SNL_MOST_LANES. */
    void (*aim_rays)(const snl_pinhole *pinhole, const double *rights, const double *downs,
                     size_t count, snell_ray *rays);
    /* Shades the wavefront's hits. */
    void (*shade_hits)(struct snl_wavefront *wave, size_t count, bool from_camera);
    /* Queues the shadow rays of one shift's lit points, and empties that list. */
    void (*light_points)(struct snl_wavefront *wave, unsigned shift);
} snl_loops;

extern const snl_loops snl_loops_portable, snl_loops_avx2, snl_loops_avx512;

/* On ARM, the portable loops compile to NEON. */
static inline const snl_loops *loops_for(snell_isa isa) {
#if defined(__x86_64__)
    if (isa == SNELL_ISA_AVX2 || isa == SNELL_ISA_AVX512) {
        return isa == SNELL_ISA_AVX2 ? &snl_loops_avx2 : &snl_loops_avx512;
    }
#endif
    (void)isa;
    return &snl_loops_portable;
}

#endif
