cmake_minimum_required(VERSION 3.21)
project(snell VERSION 0.1.0 LANGUAGES C)

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "The kind of build" FORCE)
endif()

include(cmake/compile.cmake)
include(cmake/query_library.cmake)
