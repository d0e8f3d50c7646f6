# A project that takes in the query library alone. FETCHCONTENT_SOURCE_DIR_SNELL says from where.
cmake_minimum_required(VERSION 3.21)
project(snell_fetcher LANGUAGES C)

include(FetchContent)
FetchContent_Declare(snell GIT_REPOSITORY ${CMAKE_CURRENT_SOURCE_DIR}/../../..)
FetchContent_MakeAvailable(snell)

add_executable(first_ray ../../../examples/first_ray.c)
target_link_libraries(first_ray PRIVATE snell::snell_static)
