# An object comes before a library's members, so this stands in for the back end. The digest is
# linked statically, where nothing can be opened at run time.
set(absent ${snell_SOURCE_DIR}/src/gpu/absent.c)
target_sources(snell_digest PRIVATE ${absent})

add_library(snell_gpu_checks STATIC rig.c)
snell_compile_settings(snell_gpu_checks)
target_link_libraries(snell_gpu_checks PUBLIC snell_static snell_test_support)

snell_add_test(gpu_absent SOURCES absent.c ${absent} LIBRARIES snell_gpu_checks)

if(NOT snell_has_gpu)
  snell_add_test_command(gpu sh -c "echo Skipped: no GPU back end was built. && test \"$CI\" != true && exit 77")
  return()
endif()

set(with_lavapipe ${CMAKE_CURRENT_SOURCE_DIR}/with_lavapipe.sh)

function(snell_add_gpu_test name)
  add_executable(test_gpu_${name} ${name}.c shim.c)
  snell_compile_settings(test_gpu_${name})
  target_include_directories(test_gpu_${name} SYSTEM PRIVATE ${SNELL_VULKAN_HEADERS})
  target_link_libraries(test_gpu_${name} PRIVATE ${ARGN})
  target_link_options(test_gpu_${name} PRIVATE LINKER:--wrap=dlopen,--wrap=dlsym)
  snell_add_test_command(gpu_${name} ${with_lavapipe} $<TARGET_FILE:test_gpu_${name}>)
endfunction()

snell_add_gpu_test(answers snell_gpu_checks)
snell_add_gpu_test(card snell_gpu_checks)
snell_add_gpu_test(surfaces snell_gpu_checks)
if(SNELL_BUILD_RENDERER)
  snell_add_gpu_test(pictures snell_studio)
  snell_add_test_command(gpu_command
    ${with_lavapipe} ${CMAKE_CURRENT_SOURCE_DIR}/command.sh $<TARGET_FILE:snell_cli>)
endif()
