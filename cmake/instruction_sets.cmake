# The instruction sets of the target's family, and the flags of each.
# The compiler knows its target better than CMAKE_SYSTEM_PROCESSOR does.
include(CheckSymbolExists)
check_symbol_exists(__x86_64__ "" SNELL_TARGETS_X86_64)
check_symbol_exists(__aarch64__ "" SNELL_TARGETS_AARCH64)

set(snell_isas portable)
if(SNELL_TARGETS_X86_64)
  list(APPEND snell_isas avx2 avx512)
  set(snell_avx2_flags -mavx2 -mfma -mbmi -mbmi2)
  set(snell_avx512_flags ${snell_avx2_flags} -mavx512f -mavx512vl -mavx512dq -mavx512bw)
  set(snell_avx512_eight_flags ${snell_avx512_flags})
elseif(SNELL_TARGETS_AARCH64)
  list(APPEND snell_isas neon)
endif()

# snell_add_vector_sources(TARGET "ISA;..." FOLDER...)
# Adds src/FOLDER/ISA.c for each of both, compiled with that set's flags.
function(snell_add_vector_sources target isas)
  foreach(isa ${isas})
    foreach(folder ${ARGN})
      target_sources(${target} PRIVATE src/${folder}/${isa}.c)
      set_property(SOURCE src/${folder}/${isa}.c PROPERTY COMPILE_OPTIONS ${snell_${isa}_flags})
    endforeach()
  endforeach()
endfunction()
