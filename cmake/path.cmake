# The path tracer, and the films of long renders: more sources of snell_render_objects.
file(GLOB path_sources CONFIGURE_DEPENDS
  ${snell_SOURCE_DIR}/src/render/path/*.c ${snell_SOURCE_DIR}/src/job/*.c)
set(path_loops src/render/path/wide)
target_sources(snell_render_objects PRIVATE ${path_sources} ${path_loops}/portable.c)
if(SNELL_TARGETS_X86_64)
  target_sources(snell_render_objects PRIVATE ${path_loops}/avx2.c ${path_loops}/avx512.c)
  set_property(SOURCE ${path_loops}/avx2.c PROPERTY COMPILE_OPTIONS ${avx2})
  set_property(SOURCE ${path_loops}/avx512.c PROPERTY COMPILE_OPTIONS ${avx512})
elseif(SNELL_TARGETS_AARCH64)
  target_sources(snell_render_objects PRIVATE ${path_loops}/neon.c)
endif()

option(SNELL_USE_OIDN "Denoise with Open Image Denoise, if it is there" ON)
if(SNELL_USE_OIDN)
  find_path(SNELL_OIDN_HEADERS OpenImageDenoise/oidn.h HINTS ${snell_SOURCE_DIR}/.deps/oidn/include)
  find_library(SNELL_OIDN OpenImageDenoise HINTS ${snell_SOURCE_DIR}/.deps/oidn/lib)
endif()
if(SNELL_USE_OIDN AND SNELL_OIDN_HEADERS AND SNELL_OIDN)
  snell_name_plugin(snell_render_objects SNELL_OIDN_FILE "libOpenImageDenoise" "${SNELL_OIDN}")
  # Last of all, since a conda prefix holds other libraries' headers too.
  set_property(SOURCE src/job/denoise.c PROPERTY COMPILE_OPTIONS -idirafter ${SNELL_OIDN_HEADERS})
endif()
