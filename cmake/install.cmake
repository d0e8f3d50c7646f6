# The installed tree. Nothing in it names the prefix, so it can be moved.
include(GNUInstallDirs)
include(CMakePackageConfigHelpers)

set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/snell)
set(pkgconfig_folder ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig)
file(RELATIVE_PATH pkgconfig_to_prefix ${pkgconfig_folder} ${CMAKE_INSTALL_PREFIX})
file(RELATIVE_PATH prefix_to_libraries ${CMAKE_INSTALL_PREFIX} ${CMAKE_INSTALL_FULL_LIBDIR})
file(RELATIVE_PATH prefix_to_headers ${CMAKE_INSTALL_PREFIX} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
file(RELATIVE_PATH programs_to_libraries ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
if(APPLE)
  set(own_folder @loader_path)
else()
  set(own_folder $ORIGIN)
endif()

# Installs TARGET as snell::NAME and TARGET_static as snell::NAME_static, with their header and the
# pkg-config file of LIBRARY. The same names serve a host that builds us.
function(snell_install_library target name library header)
  foreach(suffix "" _static)
    set_target_properties(${target}${suffix} PROPERTIES EXPORT_NAME ${name}${suffix})
    add_library(snell::${name}${suffix} ALIAS ${target}${suffix})
  endforeach()
  set_target_properties(${target} PROPERTIES
    VERSION ${snell_VERSION} SOVERSION ${snell_VERSION_MAJOR})
  if(SNELL_INSTALL)
    install(TARGETS ${target} ${target}_static EXPORT ${library}
      INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
    install(EXPORT ${library} NAMESPACE snell:: FILE ${library}-targets.cmake
      DESTINATION ${package_folder})
    install(FILES include/snell/${header} DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/snell)
    configure_file(cmake/${library}.pc.in ${library}.pc @ONLY)
    install(FILES ${snell_BINARY_DIR}/${library}.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
  endif()
endfunction()

snell_install_library(snell snell snell snell.h)
if(SNELL_BUILD_RENDERER)
  snell_install_library(snell_render render snell-render render.h)
  set_target_properties(snell_render PROPERTIES INSTALL_RPATH ${own_folder})
  set_target_properties(snell_cli PROPERTIES INSTALL_RPATH ${own_folder}/${programs_to_libraries})
endif()

if(SNELL_INSTALL)
  if(SNELL_BUILD_RENDERER)
    install(TARGETS snell_cli)
  endif()
  configure_package_config_file(cmake/snell-config.cmake.in snell-config.cmake
    INSTALL_DESTINATION ${package_folder})
  write_basic_package_version_file(snell-config-version.cmake COMPATIBILITY SameMajorVersion)
  install(FILES ${snell_BINARY_DIR}/snell-config.cmake ${snell_BINARY_DIR}/snell-config-version.cmake
    DESTINATION ${package_folder})
  install(FILES LICENSE DESTINATION ${CMAKE_INSTALL_DOCDIR})
endif()
