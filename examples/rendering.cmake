# The example of render.h, and the `demo` target, which renders the example scene to demo.png.
add_executable(first_picture examples/first_picture.c)
snell_compile_settings(first_picture)
target_link_libraries(first_picture PRIVATE snell_render)

set(still_life ${snell_BINARY_DIR}/still_life)
add_custom_target(demo
  COMMAND ${CMAKE_COMMAND} -E rm -rf ${still_life}
  COMMAND snell_cli example ${still_life}
  COMMAND snell_cli render ${still_life}/scene.json --size 1280x720 --depth 10
    --quality fast-trace
    -o ${snell_BINARY_DIR}/demo.png
  USES_TERMINAL VERBATIM)
