foreach(name numbers polygons ply stl obj off 3mf right_values back_to_back
    scene_file pictures gltf gltf_samples nff other_models images)
  snell_add_test(format_${name} SOURCES ${name}.c LIBRARIES snell_studio)
endforeach()

snell_add_test_command(format_schema
  ${CMAKE_CURRENT_SOURCE_DIR}/schema.py $<TARGET_FILE:snell_cli> ${snell_SOURCE_DIR})

if(CMAKE_SYSTEM_NAME STREQUAL Linux)
  snell_add_test(format_decoder_process SOURCES decoder_process.c LIBRARIES snell_studio)
  snell_add_test(format_shortage SOURCES shortage.c LIBRARIES snell_studio)
  foreach(function
      malloc calloc realloc aligned_alloc posix_memalign strdup realpath fopen pthread_create)
    target_link_options(test_format_shortage PRIVATE LINKER:--wrap=${function})
  endforeach()
endif()
