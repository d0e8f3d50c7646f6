# The generators and the digest program, which need only the C library and so can be cross-built.
set(here ${CMAKE_CURRENT_LIST_DIR})
add_library(snell_hard_cases STATIC ${here}/hard_rays.c ${here}/hard_soups.c ${here}/soup.c)
snell_compile_settings(snell_hard_cases)
target_include_directories(snell_hard_cases PUBLIC ${here}/..)
target_link_libraries(snell_hard_cases PUBLIC snell_static m)

add_executable(snell_digest EXCLUDE_FROM_ALL ${here}/digest.c)
snell_compile_settings(snell_digest)
target_link_libraries(snell_digest PRIVATE snell_hard_cases)
# Emulators then need no libraries. The sanitizers cannot be linked that way.
if(NOT SNELL_SANITIZE)
  target_link_options(snell_digest PRIVATE -static)
endif()
