# Sets SNELL_BUILD_RENDERER by whether the renderer's libraries are there, so that pip can install
# the queries on any machine with a compiler.
find_package(PkgConfig QUIET)
if(PKG_CONFIG_FOUND AND NOT WIN32)
  pkg_check_modules(SNELL_RENDERER_NEEDS QUIET jansson>=2.14 zlib)
endif()
if(NOT SNELL_RENDERER_NEEDS_FOUND)
  message(WARNING "jansson 2.14 or zlib is missing, so snell.load and snell.render are left out. "
    "For those, install pkg-config, libjansson-dev and zlib1g-dev, and run pip again.")
  set(SNELL_BUILD_RENDERER OFF)
endif()
