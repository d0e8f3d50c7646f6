# The settings that every target of the project is compiled with.
option(SNELL_WERROR "Treat warnings as errors" OFF)
find_package(Threads REQUIRED)

function(snell_compile_settings target)
  set_target_properties(${target} PROPERTIES
    C_STANDARD 11 C_STANDARD_REQUIRED ON C_EXTENSIONS OFF
    C_VISIBILITY_PRESET hidden POSITION_INDEPENDENT_CODE ON)
  target_include_directories(${target} PRIVATE ${snell_SOURCE_DIR}/include ${snell_SOURCE_DIR}/src)
  # These come after a host project's flags and so undo its -ffast-math: the bits of an answer
  # depend on every operation being rounded as it is written.
  target_compile_options(${target} PRIVATE
    -fno-fast-math -ffp-contract=off -fno-math-errno
    -Wall -Wextra $<$<BOOL:${SNELL_WERROR}>:-Werror>)
endfunction()
