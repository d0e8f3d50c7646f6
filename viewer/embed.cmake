# Writes a list for embedded.h:
# cmake -DLIST=NAME -DFOLDER=path -DFILES=path/a;path/b -DOUTPUT=file.c -P embed.cmake
set(arrays "")
set(entries "")
foreach(path IN LISTS FILES)
  file(RELATIVE_PATH name ${FOLDER} ${path})
  string(MAKE_C_IDENTIFIER ${name} array)
  file(READ ${path} digits HEX)
  string(REGEX REPLACE "(..)" "0x\\1," bytes "${digits}")
  string(APPEND arrays "static const unsigned char ${array}[] = {${bytes}};\n")
  string(APPEND entries "    {\"${name}\", ${array}, sizeof ${array}},\n")
endforeach()
file(WRITE ${OUTPUT}
  "#include \"embedded.h\"\n${arrays}const embedded_file ${LIST}[] = {\n${entries}    {0}};\n")
