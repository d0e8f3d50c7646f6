/* The BVH builders for AVX2, which scenes for AVX-512 use too. */
#define KERNEL(name) name##_avx2
#include "bvh/builders/build_tmpl.h"
