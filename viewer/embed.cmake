# cmake -DLIST=NAME -DFILES=a;b -DOUTPUT=file.c -P embed.cmake writes a list for embedded.h.
set(arrays "")
set(entries "")
foreach(path IN LISTS FILES)
  get_filename_component(name ${path} NAME)
  string(MAKE_C_IDENTIFIER ${name} array)
  file(READ ${path} digits HEX)
  string(REGEX REPLACE "(..)" "0x\\1," bytes "${digits}")
  string(APPEND arrays "static const unsigned char ${array}[] = {${bytes}};\n")
  string(APPEND entries "    {\"${name}\", ${array}, sizeof ${array}},\n")
endforeach()
file(WRITE ${OUTPUT}
  "#include \"embedded.h\"\n${arrays}const embedded_file ${LIST}[] = {\n${entries}    {0}};\n")
