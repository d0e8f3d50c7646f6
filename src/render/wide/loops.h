/* The loops that every ray passes through. Each is written once, and compiled for each instruction
 * set by a file in this folder. Lanes never mix and no operation is fused, so all give the same
 * bits. */
#ifndef SNELL_RENDER_WIDE_LOOPS_H
#define SNELL_RENDER_WIDE_LOOPS_H

#include "render/lit_points.h"
#include "render/pinhole.h"
#include "simd/processor.h"

struct snl_wavefront;

/* Where the rays of a batch cross the picture, in pixels right and down from a corner. */
typedef struct snl_places {
    double rights[SNL_BATCH], downs[SNL_BATCH];
} snl_places;

typedef struct snl_loops {
    /* The corner is given in pixels from the picture's middle. The places and the rays must reach
     * to a multiple of SNL_MOST_LANES. */
    void (*aim_rays)(const snl_pinhole *pinhole, const double corner[2], const snl_places *places,
                     size_t count, snell_ray *rays);
    /* Shades the surveyed hits, and adds to the radiance. With `one_path` the rays are the
     * camera's, the first path serves for all, and the radiance is overwritten. */
    void (*shade_hits)(struct snl_wavefront *wave, size_t count, bool one_path);
    /* Adds the lamps' light on the lit points to the radiance, and empties their lists. */
    void (*light_points)(struct snl_wavefront *wave);
    /* Turns the ratio of indices at each surveyed hit of a shadow ray into the share that passes.
     */
    void (*pass_interfaces)(const struct snl_wavefront *wave, size_t count, float *ratios);
} snl_loops;

extern const snl_loops snl_loops_portable, snl_loops_avx2, snl_loops_avx512, snl_loops_neon;

#define SNL_LOOPS_OF(isa) (&snl_loops_##isa)

static inline const snl_loops *loops_for(snell_isa isa) {
    return SNL_BY_ISA(isa, SNL_LOOPS_OF);
}

#endif
