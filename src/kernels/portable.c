#include "simd/portable.h"

/* Each portable operation is many instructions, so that a copy of every kernel for each of its
 * special cases would be half of the library. The compiler chooses what to inline instead. */
#undef SNL_INLINE
#define SNL_INLINE static inline

#define KERNEL(name) name##_portable
#include "kernels/all_lanes_tmpl.h"
#include "kernels/eight_lanes_tmpl.h"
