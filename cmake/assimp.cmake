# Assimp runs in a program of its own, which src/io/mesh/assimp/process.c embeds in the library. That
# program is started and confined with calls that only Linux has.
option(SNELL_USE_ASSIMP "Read FBX, DAE, 3DS and Draco with Assimp, if it is there" ON)
if(NOT SNELL_USE_ASSIMP OR NOT CMAKE_SYSTEM_NAME STREQUAL Linux)
  return()
endif()
pkg_check_modules(SNELL_ASSIMP assimp>=5.2)
if(NOT SNELL_ASSIMP_FOUND)
  return()
endif()

set(child ${snell_SOURCE_DIR}/src/io/mesh/assimp/child)
add_executable(snell_assimp
  ${child}/main.c ${child}/lone_file.c ${child}/scene.c ${snell_SOURCE_DIR}/src/io/plugin.c)
snell_compile_settings(snell_assimp)
snell_name_plugin(snell_assimp SNELL_ASSIMP_FILE "libassimp" "${SNELL_ASSIMP_LINK_LIBRARIES}")
target_include_directories(snell_assimp SYSTEM PRIVATE ${SNELL_ASSIMP_INCLUDE_DIRS})
target_link_libraries(snell_assimp PRIVATE ${CMAKE_DL_LIBS})
# A sanitizer reserves terabytes of address space, which the limit on memory would refuse.
target_compile_options(snell_assimp PRIVATE -fno-sanitize=all)
target_link_options(snell_assimp PRIVATE -fno-sanitize=all -s)
# The generator expression keeps a generator with several configurations from adding a folder.
set_target_properties(snell_assimp PROPERTIES
  RUNTIME_OUTPUT_DIRECTORY $<1:${snell_BINARY_DIR}> OUTPUT_NAME snell-assimp SKIP_BUILD_RPATH ON)

set(program ${snell_BINARY_DIR}/snell-assimp)
add_dependencies(snell_render_objects snell_assimp)
set_source_files_properties(${snell_SOURCE_DIR}/src/io/mesh/assimp/process.c PROPERTIES
  COMPILE_DEFINITIONS SNELL_ASSIMP_PROGRAM="${program}" OBJECT_DEPENDS ${program})
