/* Which instruction sets this processor and its operating system can run. */
#ifndef SNELL_SIMD_PROCESSOR_H
#define SNELL_SIMD_PROCESSOR_H

#include <snell/snell.h>

/* The compiler's runtime reads the processor's features once, as the program loads, so asking costs
 * nothing, even in a virtual machine. */
static inline bool snl_processor_runs(snell_isa isa) {
#if defined(__x86_64__)
    __builtin_cpu_init();
    bool avx2 = __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") &&
                __builtin_cpu_supports("bmi") && __builtin_cpu_supports("bmi2");
    if (isa == SNELL_ISA_AVX2) {
        return avx2;
    }
    if (isa == SNELL_ISA_AVX512) {
        return avx2 && __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512vl") &&
               __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512bw");
    }
#elif defined(__aarch64__)
    if (isa == SNELL_ISA_NEON) {
        return true;
    }
#endif
    return isa == SNELL_ISA_PORTABLE;
}

/* `of(avx2)` and so on, for an `isa` that this processor runs. Only the sets that are compiled for
 * this family are named. */
#if defined(__x86_64__)
#define SNL_BY_ISA(isa, of)                                                                        \
    ((isa) == SNELL_ISA_AVX512 ? of(avx512) : (isa) == SNELL_ISA_AVX2 ? of(avx2) : of(portable))
#elif defined(__aarch64__)
#define SNL_BY_ISA(isa, of) ((isa) == SNELL_ISA_NEON ? of(neon) : of(portable))
#else
#define SNL_BY_ISA(isa, of) ((void)(isa), of(portable))
#endif

static inline snell_isa snl_best_isa(void) {
    return snl_processor_runs(SNELL_ISA_AVX512) ? SNELL_ISA_AVX512
           : snl_processor_runs(SNELL_ISA_AVX2) ? SNELL_ISA_AVX2
           : snl_processor_runs(SNELL_ISA_NEON) ? SNELL_ISA_NEON
                                                : SNELL_ISA_PORTABLE;
}

#endif
