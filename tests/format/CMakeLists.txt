foreach(name numbers polygons ply stl obj scene_file pictures)
  snell_add_test(format_${name} SOURCES ${name}.c LIBRARIES snell_studio)
endforeach()
