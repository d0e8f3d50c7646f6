# libsnell-render: src/world to src/render.
find_package(PkgConfig REQUIRED)
pkg_check_modules(SNELL_FORMATS REQUIRED jansson>=2.14 zlib)

add_library(snell_render_objects OBJECT
  src/world/appearance.c src/world/color.c src/world/elementary.c src/world/failure.c
  src/world/list.c src/world/mesh.c src/world/picture.c src/world/shapes.c src/world/world.c

  src/format/ear_clipping.c src/format/file.c src/format/json_fields.c src/format/load.c
  src/format/mtl.c src/format/number.c src/format/obj.c src/format/picture_file.c src/format/ply.c
  src/format/ply_header.c src/format/png.c src/format/polygon.c src/format/scene_file.c
  src/format/scene_objects.c src/format/stl.c src/format/text.c

  src/render/copies.c src/render/eye_media.c src/render/finish.c
  src/render/geometry.c src/render/glow.c src/render/lighting.c src/render/media.c
  src/render/origin.c src/render/render.c src/render/shadow.c src/render/stage.c src/render/tile.c
  src/render/survey.c src/render/whitted.c src/render/wide/portable.c

  src/render/automatic/inside.c src/render/automatic/lamps.c src/render/automatic/outside.c
  src/render/automatic/probe.c src/render/automatic/view.c)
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
