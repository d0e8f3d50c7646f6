find_program(SNELL_CHROMIUM chromium)

# What is missing makes a counted skip, but a failure when CI=true.
function(snell_add_lacking_test name lacking)
  snell_add_test_command(${name} sh -c
    "echo '${lacking} is missing.' && [ \"$CI\" = true ] && exit 1 || exit 77")
endfunction()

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
