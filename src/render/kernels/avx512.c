#include "simd/avx512.h"

#include "render/kernels/kernels_tmpl.h"

const snl_render_kernels snl_render_kernels_avx512 = RENDER_KERNELS;
