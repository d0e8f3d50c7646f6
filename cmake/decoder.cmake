# Assimp, stb and OpenEXR read files in a program of their own, which src/io/decoder/process.c embeds
# in the library. It is started and confined with calls that only Linux has. Elsewhere the library
# itself has the readers of pictures, and there is no Assimp.
option(SNELL_USE_ASSIMP "Read FBX, DAE, 3DS and Draco with Assimp, if it is there" ON)
set(child ${snell_SOURCE_DIR}/src/io/decoder/child)
set(picture_readers ${child}/stb.c ${child}/jpeg_markers.c ${child}/openexr.c)
if(NOT CMAKE_SYSTEM_NAME STREQUAL Linux)
  target_sources(snell_render_objects PRIVATE ${picture_readers})
  return()
endif()

add_executable(snell_decoder
  ${child}/main.c ${child}/assimp.c ${picture_readers} ${snell_SOURCE_DIR}/src/io/plugin.c)
snell_compile_settings(snell_decoder)
target_link_libraries(snell_decoder PRIVATE ${CMAKE_DL_LIBS} m)
snell_use_picture_libraries(snell_decoder)
if(SNELL_USE_ASSIMP)
  pkg_check_modules(SNELL_ASSIMP assimp>=5.2)
endif()
if(SNELL_USE_ASSIMP AND SNELL_ASSIMP_FOUND)
  snell_name_plugin(snell_decoder SNELL_ASSIMP_FILE "libassimp" "${SNELL_ASSIMP_LINK_LIBRARIES}")
  target_include_directories(snell_decoder SYSTEM PRIVATE ${SNELL_ASSIMP_INCLUDE_DIRS})
endif()
# A sanitizer reserves terabytes of address space, which the limit on memory would refuse.
target_compile_options(snell_decoder PRIVATE -fno-sanitize=all)
target_link_options(snell_decoder PRIVATE -fno-sanitize=all -s)
# The generator expression keeps a generator with several configurations from adding a folder.
set_target_properties(snell_decoder PROPERTIES
  RUNTIME_OUTPUT_DIRECTORY $<1:${snell_BINARY_DIR}> OUTPUT_NAME snell-decoder SKIP_BUILD_RPATH ON)

set(program ${snell_BINARY_DIR}/snell-decoder)
add_dependencies(snell_render_objects snell_decoder)
set_source_files_properties(${snell_SOURCE_DIR}/src/io/decoder/process.c PROPERTIES
  COMPILE_DEFINITIONS SNELL_DECODER_PROGRAM="${program}" OBJECT_DEPENDS ${program})
