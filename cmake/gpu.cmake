# The Vulkan back end of libsnell. It needs Vulkan's headers and glslang to build, and links neither.
option(SNELL_GPU "Build the GPU back end, if Vulkan's headers and glslang are there" ON)

target_sources(snell_objects PRIVATE src/gpu/surfaces.c)

set(snell_has_gpu FALSE)
if(SNELL_GPU)
  find_path(SNELL_VULKAN_HEADERS vulkan/vulkan_core.h HINTS ENV VULKAN_SDK PATH_SUFFIXES include)
  find_program(SNELL_GLSLANG NAMES glslangValidator glslang HINTS ENV VULKAN_SDK PATH_SUFFIXES bin)
  if(SNELL_VULKAN_HEADERS AND SNELL_GLSLANG)
    file(STRINGS ${SNELL_VULKAN_HEADERS}/vulkan/vulkan_core.h snell_has_gpu
      REGEX "define VK_KHR_ray_tracing_pipeline 1")
  endif()
  if(NOT snell_has_gpu)
    message(STATUS "Snell: no GPU back end; it needs Vulkan's headers (1.2.162 or later) and glslang")
  endif()
endif()

if(NOT snell_has_gpu)
  target_sources(snell_objects PRIVATE src/gpu/absent.c)
  return()
endif()

set(snell_gpu_libraries ${CMAKE_DL_LIBS})
target_sources(snell_objects PRIVATE
  src/gpu/accel.c src/gpu/buffer.c src/gpu/channel.c src/gpu/chunk.c src/gpu/device.c
  src/gpu/pipeline.c src/gpu/primitives.c src/gpu/scene.c src/gpu/trace.c src/gpu/vulkan.c)
target_include_directories(snell_objects SYSTEM PRIVATE
  ${SNELL_VULKAN_HEADERS} ${snell_BINARY_DIR}/shaders)

# Each shader becomes a header that holds its SPIR-V.
set(shaders ${snell_SOURCE_DIR}/src/gpu/shaders)
file(MAKE_DIRECTORY ${snell_BINARY_DIR}/shaders)
foreach(shader hit.rchit miss.rmiss rays.rgen rules.rahit solids.rint)
  string(MAKE_C_IDENTIFIER snl_${shader} array)
  set(header ${snell_BINARY_DIR}/shaders/${shader}.h)
  add_custom_command(OUTPUT ${header}
    COMMAND ${SNELL_GLSLANG} --quiet --target-env vulkan1.2 --vn ${array} -o ${header}
      ${shaders}/${shader}
    DEPENDS ${shaders}/${shader} ${shaders}/layout.glsl ${shaders}/constants.h
    VERBATIM)
  target_sources(snell_objects PRIVATE ${header})
endforeach()

# For whoever has a card. Unlike the main benchmark it needs no Embree.
if(PROJECT_IS_TOP_LEVEL)
  add_executable(snell_gpu_bench EXCLUDE_FROM_ALL
    bench/queries/gpu.c bench/queries/generate.c bench/queries/model.c
    bench/queries/rays.c bench/queries/utility.c)
  snell_compile_settings(snell_gpu_bench)
  target_include_directories(snell_gpu_bench PRIVATE ${snell_SOURCE_DIR}/tests)
  target_compile_definitions(snell_gpu_bench PRIVATE
    _DEFAULT_SOURCE SNELL_SOURCE_DIR="${snell_SOURCE_DIR}")
  target_link_libraries(snell_gpu_bench PRIVATE snell_static lzma m)
endif()
