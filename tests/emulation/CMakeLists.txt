# A host project that takes in the query library alone, with a flag that it must withstand.
cmake_minimum_required(VERSION 3.21)
project(snell_host LANGUAGES C)

add_compile_options(-ffast-math)
add_subdirectory(../.. snell)
include(../query/digest.cmake)
