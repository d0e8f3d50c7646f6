#include "simd/neon.h"

#include "render/kernels/kernels_tmpl.h"

const snl_render_kernels snl_render_kernels_neon = RENDER_KERNELS;
