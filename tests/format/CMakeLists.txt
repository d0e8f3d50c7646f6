foreach(name numbers polygons ply stl obj scene_file pictures gltf gltf_samples nff other_models images)
  snell_add_test(format_${name} SOURCES ${name}.c LIBRARIES snell_studio)
endforeach()

snell_add_test_command(format_schema
  ${CMAKE_CURRENT_SOURCE_DIR}/schema.py $<TARGET_FILE:snell_cli> ${snell_SOURCE_DIR})
