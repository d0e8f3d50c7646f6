# libsnell-render: src/world to src/render.
find_package(PkgConfig REQUIRED)
pkg_check_modules(SNELL_FORMATS REQUIRED jansson>=2.14 zlib)

file(GLOB render_sources CONFIGURE_DEPENDS
  ${snell_SOURCE_DIR}/src/world/*.c
  ${snell_SOURCE_DIR}/src/format/*.c ${snell_SOURCE_DIR}/src/format/*/*.c
  ${snell_SOURCE_DIR}/src/render/*.c ${snell_SOURCE_DIR}/src/render/automatic/*.c)
add_library(snell_render_objects OBJECT ${render_sources} src/render/wide/portable.c)
snell_compile_settings(snell_render_objects)
target_compile_options(snell_render_objects PRIVATE -Wno-psabi)
if(SNELL_TARGETS_X86_64)
  target_sources(snell_render_objects PRIVATE src/render/wide/avx2.c src/render/wide/avx512.c)
  set_property(SOURCE src/render/wide/avx2.c PROPERTY COMPILE_OPTIONS ${avx2})
  set_property(SOURCE src/render/wide/avx512.c PROPERTY COMPILE_OPTIONS ${avx512})
elseif(SNELL_TARGETS_AARCH64)
  target_sources(snell_render_objects PRIVATE src/render/wide/neon.c)
endif()
target_include_directories(snell_render_objects SYSTEM PRIVATE ${SNELL_FORMATS_INCLUDE_DIRS})

# libsnell.so hides src/base, so the shared library has its own copy. The static one shares it.
add_library(snell_render SHARED
  $<TARGET_OBJECTS:snell_render_objects> $<TARGET_OBJECTS:snell_base_objects>)
add_library(snell_render_static STATIC $<TARGET_OBJECTS:snell_render_objects>)
foreach(suffix "" _static)
  set_target_properties(snell_render${suffix} PROPERTIES OUTPUT_NAME snell-render)
  target_link_libraries(snell_render${suffix}
    PUBLIC snell${suffix} PRIVATE ${SNELL_FORMATS_LINK_LIBRARIES} Threads::Threads m)
endforeach()
