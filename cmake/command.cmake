# The snell command, and the examples that use it.
file(GLOB command_sources CONFIGURE_DEPENDS ${snell_SOURCE_DIR}/cli/*.c)
add_executable(snell_cli ${command_sources})
snell_compile_settings(snell_cli)
set_target_properties(snell_cli PROPERTIES OUTPUT_NAME snell)
target_compile_definitions(snell_cli PRIVATE _DEFAULT_SOURCE)
target_link_libraries(snell_cli PRIVATE snell_render)

if(PROJECT_IS_TOP_LEVEL)
  include(examples/rendering.cmake)
endif()
