#include "simd/portable.h"

#include "render/kernels/kernels_tmpl.h"

const snl_render_kernels snl_render_kernels_portable = RENDER_KERNELS;
