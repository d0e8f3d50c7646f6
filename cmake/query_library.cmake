# libsnell: src/base to src/query. The renderer's library shares snell_base_objects.
add_library(snell_base_objects OBJECT
  src/base/parallel.c src/base/platform.c src/simd/compress_table.c)
snell_compile_settings(snell_base_objects)

set(isa src/accel/bvh/isa)
add_library(snell_objects OBJECT
  src/base/error.c
  src/shape/box.c
  src/shape/expansion.c
  src/shape/sphere.c
  src/shape/triangle.c
  src/accel/items.c
  src/accel/leaves.c
  src/accel/brute/brute.c
  src/accel/bvh/search_in_doubles.c
  src/accel/bvh/build/baseline.c
  src/accel/bvh/build/build.c
  src/query/batch.c
  src/query/builder.c
  src/query/one_shape.c
  src/query/raster.c
  src/query/scene.c
  src/query/surface.c
  src/query/surfaces/portable.c
  src/query/trace.c
  ${isa}/portable.c)
snell_compile_settings(snell_objects)
# Vectors are passed only between inline functions, so no calling convention is at stake.
target_compile_options(snell_objects PRIVATE -Wno-psabi)
# Pairing up scalar code makes loads that span two fresh stores, which stall.
set_property(SOURCE
  src/shape/box.c src/shape/expansion.c src/shape/sphere.c src/shape/triangle.c src/query/surface.c
  PROPERTY COMPILE_OPTIONS -fno-tree-slp-vectorize)

# The compiler knows its target better than CMAKE_SYSTEM_PROCESSOR does.
include(CheckSymbolExists)
check_symbol_exists(__x86_64__ "" SNELL_TARGETS_X86_64)
check_symbol_exists(__aarch64__ "" SNELL_TARGETS_AARCH64)
if(SNELL_TARGETS_X86_64)
  set(avx2 -mavx2 -mfma -mbmi -mbmi2)
  set(avx512 ${avx2} -mavx512f -mavx512vl -mavx512dq -mavx512bw)
  target_sources(snell_objects PRIVATE ${isa}/avx2.c ${isa}/avx512.c ${isa}/avx512_eight.c)
  set_property(SOURCE ${isa}/avx2.c PROPERTY COMPILE_OPTIONS ${avx2})
  set_property(SOURCE ${isa}/avx512.c ${isa}/avx512_eight.c PROPERTY COMPILE_OPTIONS ${avx512})
  target_sources(snell_objects PRIVATE src/accel/bvh/build/avx2.c)
  set_property(SOURCE src/accel/bvh/build/avx2.c PROPERTY COMPILE_OPTIONS ${avx2})
  foreach(set avx2 avx512)
    target_sources(snell_objects PRIVATE src/query/surfaces/${set}.c)
    set_property(SOURCE src/query/surfaces/${set}.c PROPERTY COMPILE_OPTIONS ${${set}})
  endforeach()
elseif(SNELL_TARGETS_AARCH64)
  target_sources(snell_objects PRIVATE ${isa}/neon.c src/query/surfaces/neon.c)
endif()

set(objects $<TARGET_OBJECTS:snell_base_objects> $<TARGET_OBJECTS:snell_objects>)
add_library(snell SHARED ${objects})
add_library(snell_static STATIC ${objects})
foreach(library snell snell_static)
  set_target_properties(${library} PROPERTIES OUTPUT_NAME snell)
  target_include_directories(${library} PUBLIC
    $<BUILD_INTERFACE:${snell_SOURCE_DIR}/include> $<INSTALL_INTERFACE:include>)
  target_link_libraries(${library} PRIVATE Threads::Threads m)
endforeach()
set_target_properties(snell PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR})
