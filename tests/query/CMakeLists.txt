pkg_check_modules(GMP REQUIRED IMPORTED_TARGET gmp)

include(digest.cmake)

add_library(snell_query_checks STATIC hierarchy.c oracle.c paths.c rational.c rooms.c survey.c town.c)
snell_compile_settings(snell_query_checks)
target_link_libraries(snell_query_checks PUBLIC snell_hard_cases snell_test_support PkgConfig::GMP)

foreach(name awkward cases chords cones contract crossings doubles editing exact exposure fields
    float_modes grids host_control hosting inside instances leaving motion nearest nesting
    order_cache points refit resources rules saving shapes steps structures surfaces trees
    user_shapes winding)
  snell_add_test(query_${name} SOURCES ${name}.c LIBRARIES snell_query_checks)
endforeach()

# A cache knows its caller by an address on the stack, which this option of ASan would vary.
set_tests_properties(query_order_cache PROPERTIES
  ENVIRONMENT ASAN_OPTIONS=detect_stack_use_after_return=0)

target_sources(test_query_awkward PRIVATE cliffs.c)
target_sources(test_query_nearest PRIVATE cliffs.c)
target_link_options(test_query_awkward PRIVATE LINKER:--wrap=snl_intersect_leaf)
target_compile_definitions(test_query_contract PRIVATE SNELL_PROJECT_VERSION="${snell_VERSION}")

foreach(function
    malloc calloc realloc posix_memalign free sched_getaffinity pthread_create pthread_join)
  target_link_options(test_query_resources PRIVATE LINKER:--wrap=${function})
endforeach()

# snell.h promises that a call fits in 256 KiB of stack. These reach deepest.
if(NOT SNELL_SANITIZE)
  snell_add_test_command(query_stack sh -c
    "ulimit -s 256 && $<TARGET_FILE:test_query_awkward> && $<TARGET_FILE:test_query_rules> &&
     $<TARGET_FILE:test_query_nesting>")
endif()
