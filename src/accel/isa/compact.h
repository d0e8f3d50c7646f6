/* The portable operations, for the kernels. Each is many instructions, so that a copy of every
 * kernel for each of its special cases would be half of the library. */
#ifndef SNELL_ACCEL_ISA_COMPACT_H
#define SNELL_ACCEL_ISA_COMPACT_H

#include "simd/portable.h"

#undef SNL_INLINE
#define SNL_INLINE static inline

#endif
