/* The kernels that each file in isa/ compiles from the source in trace/. */
#ifndef SNELL_ACCEL_BVH_KERNELS_H
#define SNELL_ACCEL_BVH_KERNELS_H

#include "accel/bvh/bvh.h"
#include "simd/processor.h"

struct snl_block;
struct snl_stream;

#define SNL_DECLARE_KERNELS(isa)                                                                   \
    void snl_trace_one_##isa(const snell_scene *scene, const snell_ray *ray, snell_hit *hit,       \
                             snl_tally *tally);                                                    \
    bool snl_occluded_one_##isa(const snell_scene *scene, const snell_ray *ray, snl_tally *tally); \
    void snl_trace_kd_tree_##isa(const snell_scene *scene, const snell_ray *ray, snell_hit *hit,   \
                                 snl_tally *tally);                                                \
    bool snl_occluded_kd_tree_##isa(const snell_scene *scene, const snell_ray *ray,                \
                                    snl_tally *tally);                                             \
    void snl_answer_block_##isa(const snell_scene *scene, const snl_batch *batch,                  \
                                snl_pilot *pilot);                                                 \
    snl_best snl_search_alone_##isa(const snell_scene *scene, const snell_ray *ray,                \
                                    snl_tally *tally);                                             \
    void snl_visit_nodes_##isa(const struct snl_block *block, struct snl_stream *state);           \
    void snl_visit_nodes_general_##isa(const struct snl_block *block, struct snl_stream *state)

SNL_DECLARE_KERNELS(portable);
SNL_DECLARE_KERNELS(avx2);
SNL_DECLARE_KERNELS(avx512);
SNL_DECLARE_KERNELS(neon);

#define SNL_KERNELS_OF(isa)                                                                        \
    ((snl_kernels){snl_trace_one_##isa, snl_occluded_one_##isa, snl_answer_block_##isa})

#define SNL_KD_KERNELS_OF(isa)                                                                     \
    ((snl_kernels){snl_trace_kd_tree_##isa, snl_occluded_kd_tree_##isa, NULL})

/* `isa` is one that this processor runs. */
static inline snl_kernels kernels_for(snl_layout layout, snell_isa isa) {
    return layout == SNL_EIGHT_WIDE ? SNL_BY_ISA(isa, SNL_KERNELS_OF)
           : layout == SNL_KD_TREE  ? SNL_BY_ISA(isa, SNL_KD_KERNELS_OF)
                                    : (snl_kernels){0};
}

#endif
