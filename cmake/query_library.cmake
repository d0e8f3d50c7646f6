# libsnell: src/base to src/query. The renderer's library shares snell_base_objects.
add_library(snell_base_objects OBJECT
  src/base/cgroup.c src/base/parallel.c src/base/platform.c src/simd/compress_table.c)
snell_compile_settings(snell_base_objects)

add_library(snell_objects OBJECT
  src/base/error.c src/base/memory.c src/base/progress.c

  src/shape/box.c src/shape/cone.c src/shape/exact.c src/shape/shape.c src/shape/sphere.c
  src/shape/triangle.c

  src/accel/buckets.c src/accel/duplicates.c src/accel/examine.c src/accel/forks.c
  src/accel/instance.c src/accel/items.c src/accel/leaves.c src/accel/ledger.c src/accel/prepare.c src/accel/probe.c
  src/accel/sheaf.c
  src/accel/shells/closed.c src/accel/shells/joined_solids.c src/accel/shells/open.c
  src/accel/shells/polygons.c src/accel/shells/shells.c src/accel/shells/topology.c
  src/accel/shells/winding.c
  src/accel/brute/brute.c src/accel/grid/build.c src/accel/kdtree/build.c src/accel/kdtree/orders.c
  src/accel/bvh/binary/build.c src/accel/bvh/build/baseline.c src/accel/bvh/build/build.c
  src/accel/bvh/walk_in_doubles.c src/accel/kdtree/walk_in_doubles.c

  src/query/batch.c src/query/build.c src/query/build_options.c src/query/builder.c
  src/query/crossings.c src/query/exposure.c src/query/instances.c src/query/landing.c
  src/query/inside.c src/query/interior.c
  src/query/one_shape.c src/query/pixels.c src/query/points.c src/query/raster.c
  src/query/safe_origins.c src/query/scene.c src/query/neighbours.c
  src/query/sheaves.c src/query/surface.c
  src/query/trace.c)
snell_compile_settings(snell_objects)
# Vectors are passed only between inline functions, so no calling convention is at stake.
target_compile_options(snell_objects PRIVATE -Wno-psabi)
# Pairing up scalar code makes loads that span two fresh stores, which stall.
set_property(SOURCE
  src/shape/box.c src/shape/cone.c src/shape/exact.c src/shape/shape.c src/shape/sphere.c
  src/shape/triangle.c src/accel/examine.c src/accel/probe.c src/query/surface.c
  PROPERTY COMPILE_OPTIONS -fno-tree-slp-vectorize)

snell_add_vector_sources(snell_objects "${snell_isas}" accel/isa accel/bvh/isa query/surfaces)
if(SNELL_TARGETS_X86_64)
  snell_add_vector_sources(snell_objects avx2 accel/bvh/build)
  snell_add_vector_sources(snell_objects avx512_eight accel/isa accel/bvh/isa)
endif()
# See accel/isa/compact.h.
set_property(SOURCE src/accel/isa/portable.c src/accel/bvh/isa/portable.c
  PROPERTY COMPILE_OPTIONS $<$<CONFIG:Release>:-O2>)

include(${CMAKE_CURRENT_LIST_DIR}/gpu.cmake)

set(objects $<TARGET_OBJECTS:snell_base_objects> $<TARGET_OBJECTS:snell_objects>)
add_library(snell SHARED ${objects})
add_library(snell_static STATIC ${objects})
foreach(library snell snell_static)
  set_target_properties(${library} PROPERTIES OUTPUT_NAME snell)
  target_include_directories(${library} PUBLIC
    $<BUILD_INTERFACE:${snell_SOURCE_DIR}/include> $<INSTALL_INTERFACE:include>)
  target_link_libraries(${library} PRIVATE Threads::Threads m ${snell_gpu_libraries})
endforeach()
set_target_properties(snell PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR})
