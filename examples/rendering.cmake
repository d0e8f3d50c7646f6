# The example of render.h, and the `demo` target, which renders the example scene to demo.png.
add_executable(first_picture examples/first_picture.c)
snell_compile_settings(first_picture)
target_link_libraries(first_picture PRIVATE snell_render)

add_executable(still_life_meshes examples/still_life/make_meshes.c)
snell_compile_settings(still_life_meshes)
target_link_libraries(still_life_meshes PRIVATE m)

set(still_life ${snell_BINARY_DIR}/still_life)
configure_file(examples/still_life/scene.json ${still_life}/scene.json COPYONLY)
set(still_life_files goblet.ply wine.ply tumbler.ply water.ply knot.ply)
list(TRANSFORM still_life_files PREPEND ${still_life}/)
add_custom_command(OUTPUT ${still_life_files}
  COMMAND still_life_meshes
  DEPENDS still_life_meshes
  WORKING_DIRECTORY ${still_life}
  COMMENT "Making the example scene's meshes")

add_custom_target(demo
  COMMAND snell_cli render ${still_life}/scene.json --size 1280x720 --depth 10
    --quality fast-trace
    -o ${snell_BINARY_DIR}/demo.png
  DEPENDS ${still_life_files}
  USES_TERMINAL VERBATIM)
