# libsnell: src/base to src/query.
add_library(snell_base_objects OBJECT src/base/parallel.c src/base/platform.c)
snell_compile_settings(snell_base_objects)
