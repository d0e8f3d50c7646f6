/* What each source file in this folder compiles: every structure's part in the general queries. */
#ifndef SNELL_ACCEL_ISA_WALKS_H
#define SNELL_ACCEL_ISA_WALKS_H

#include "accel/fan.h"
#include "simd/processor.h"

#define SNL_DECLARE_WALKS(isa)                                                                     \
    extern snl_ray_walk *const snl_ray_walks_general_##isa[SNL_LAYOUTS];                           \
    extern snl_point_walk *const snl_point_walks_general_##isa[SNL_LAYOUTS];                       \
    snl_fan_walk snl_walk_fan_general_##isa;                                                       \
    snl_sheaf_walk snl_answer_general_##isa

SNL_DECLARE_WALKS(portable);
SNL_DECLARE_WALKS(avx2);
SNL_DECLARE_WALKS(avx512);
SNL_DECLARE_WALKS(neon);

#define SNL_WALKS_OF(isa)                                                                          \
    ((snl_walks){snl_ray_walks_general_##isa[layout], snl_point_walks_general_##isa[layout],       \
                 layout == SNL_EIGHT_WIDE ? snl_answer_general_##isa : NULL,                       \
                 layout == SNL_EIGHT_WIDE ? snl_walk_fan_general_##isa : NULL})

/* `isa` is one that this processor runs. */
static inline snl_walks walks_for(snl_layout layout, snell_isa isa) {
    return SNL_BY_ISA(isa, SNL_WALKS_OF);
}

#endif
