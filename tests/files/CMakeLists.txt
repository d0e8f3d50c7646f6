# Which files a model may read, and how they are read. The linker's --wrap lets a test change a file
# at a chosen moment.
if(CMAKE_SYSTEM_NAME STREQUAL Linux)
  snell_add_test(files_folders SOURCES folders.c LIBRARIES snell_studio)
  target_link_options(test_files_folders PRIVATE LINKER:--wrap=realpath)
  snell_add_test(files_large SOURCES large.c LIBRARIES snell_studio)
  target_link_options(test_files_large PRIVATE LINKER:--wrap=pread)
endif()

snell_add_test(files_bit_depth SOURCES bit_depth.c LIBRARIES snell_studio)

pkg_check_modules(TEST_OPENEXR QUIET IMPORTED_TARGET OpenEXR>=3.1)
if(TEST_OPENEXR_FOUND)
  snell_add_test(files_exr SOURCES exr.c LIBRARIES snell_studio PkgConfig::TEST_OPENEXR)
else()
  snell_add_lacking_test(files_exr OpenEXR)
endif()
