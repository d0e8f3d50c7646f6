foreach(name furnace closed_forms samplers film)
  snell_add_test(path_${name} SOURCES ${name}.c LIBRARIES snell_studio)
endforeach()
target_compile_options(test_path_samplers PRIVATE -Wno-psabi)

snell_add_python_test(long_renders numpy test_long_renders.py test_interruptions.py)
snell_add_python_test(clusters numpy test_clusters.py)
