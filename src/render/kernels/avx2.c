#include "simd/avx2.h"

#include "render/kernels/kernels_tmpl.h"

const snl_render_kernels snl_render_kernels_avx2 = RENDER_KERNELS;
