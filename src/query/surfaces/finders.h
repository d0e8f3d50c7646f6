/* What each file in this folder compiles from find.h. */
#ifndef SNELL_QUERY_SURFACES_FINDERS_H
#define SNELL_QUERY_SURFACES_FINDERS_H

#include "accel/scene.h"
#include "base/hit_key.h"

enum { SNL_SURFACE_BLOCK = 256 };

/* For 1 to SNL_SURFACE_BLOCK hits, each a miss or the scene's own. */
typedef void snl_surface_finder(const snell_scene *scene, const snell_ray *rays,
                                const snell_hit *hits, snell_surface *surfaces, size_t count);

snl_surface_finder snl_find_surfaces_portable, snl_find_surfaces_avx2, snl_find_surfaces_avx512,
    snl_find_surfaces_neon;

static inline snl_surface_finder *surface_finder(snell_isa isa) {
    switch (isa) {
#if defined(__x86_64__)
    case SNELL_ISA_AVX2:
        return snl_find_surfaces_avx2;
    case SNELL_ISA_AVX512:
        return snl_find_surfaces_avx512;
#elif defined(__aarch64__)
    case SNELL_ISA_NEON:
        return snl_find_surfaces_neon;
#endif
    default:
        return snl_find_surfaces_portable;
    }
}

#endif
