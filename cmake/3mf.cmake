# What the 3MF reader needs. Both libraries are opened only when a 3MF file is read.
option(SNELL_USE_3MF "Read 3MF with libzip and expat, if they are there" ON)
if(SNELL_USE_3MF)
  pkg_check_modules(SNELL_LIBZIP libzip>=1.0)
  pkg_check_modules(SNELL_EXPAT expat>=2.2)
endif()
if(SNELL_USE_3MF AND SNELL_LIBZIP_FOUND AND SNELL_EXPAT_FOUND)
  file(GLOB sources_of_3mf CONFIGURE_DEPENDS ${snell_SOURCE_DIR}/src/io/mesh/3mf/*.c)
  target_sources(snell_render_objects PRIVATE ${sources_of_3mf})
  snell_name_plugin(snell_render_objects SNELL_LIBZIP_FILE "libzip" "${SNELL_LIBZIP_LINK_LIBRARIES}")
  snell_name_plugin(snell_render_objects SNELL_EXPAT_FILE "libexpat" "${SNELL_EXPAT_LINK_LIBRARIES}")
  target_include_directories(snell_render_objects SYSTEM PRIVATE
    ${SNELL_LIBZIP_INCLUDE_DIRS} ${SNELL_EXPAT_INCLUDE_DIRS})
endif()
