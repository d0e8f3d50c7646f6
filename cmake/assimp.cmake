# The formats that Assimp reads.
option(SNELL_USE_ASSIMP "Read FBX, DAE, 3MF, 3DS, OFF and Draco with Assimp, if it is there" ON)
if(SNELL_USE_ASSIMP)
  pkg_check_modules(SNELL_ASSIMP assimp>=5.2)
endif()
if(SNELL_USE_ASSIMP AND SNELL_ASSIMP_FOUND)
  snell_name_plugin(snell_render_objects SNELL_ASSIMP_FILE "libassimp" "${SNELL_ASSIMP_LINK_LIBRARIES}")
  target_include_directories(snell_render_objects SYSTEM PRIVATE ${SNELL_ASSIMP_INCLUDE_DIRS})
endif()
