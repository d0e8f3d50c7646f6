find_program(SNELL_CHROMIUM chromium)

if(NOT SNELL_HAS_VIEWER)
  snell_add_lacking_test(viewer civetweb)
  return()
endif()

snell_add_python_test(viewer_server numpy test_server.py)
if(SNELL_CHROMIUM)
  snell_add_python_test(viewer_page numpy,PIL,playwright test_page.py)
else()
  snell_add_lacking_test(viewer_page chromium)
endif()
