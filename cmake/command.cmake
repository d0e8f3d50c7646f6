# The snell command, and the examples that use it.
add_executable(snell_cli cli/flags.c cli/info.c cli/main.c cli/render.c cli/render_request.c)
snell_compile_settings(snell_cli)
set_target_properties(snell_cli PROPERTIES OUTPUT_NAME snell)
target_compile_definitions(snell_cli PRIVATE _DEFAULT_SOURCE)
target_link_libraries(snell_cli PRIVATE snell_render)

if(PROJECT_IS_TOP_LEVEL)
  include(examples/rendering.cmake)
endif()
