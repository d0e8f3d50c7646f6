# A project that uses the installed package.
cmake_minimum_required(VERSION 3.21)
project(snell_user LANGUAGES C CXX)
find_package(snell 0.1 REQUIRED COMPONENTS render)

foreach(suffix "" _static)
  add_executable(first_ray${suffix} ../../examples/first_ray.c)
  target_link_libraries(first_ray${suffix} PRIVATE snell::snell${suffix})
  add_executable(picture${suffix} picture.c)
  target_link_libraries(picture${suffix} PRIVATE snell::render${suffix})
  add_executable(from_cpp${suffix} from_cpp.cpp)
  target_link_libraries(from_cpp${suffix} PRIVATE snell::render${suffix})
endforeach()
