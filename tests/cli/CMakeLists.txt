snell_add_test(command SOURCES command.c LIBRARIES snell_studio)
add_dependencies(test_command snell_cli first_picture still_life_meshes)
target_compile_definitions(test_command PRIVATE
  SNELL_COMMAND="$<TARGET_FILE:snell_cli>"
  FIRST_PICTURE="$<TARGET_FILE:first_picture>"
  STILL_LIFE_MESHES="$<TARGET_FILE:still_life_meshes>")
