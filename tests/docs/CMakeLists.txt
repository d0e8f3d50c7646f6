snell_add_python_test(docs numpy,PIL test_blocks.py test_shell_lines.py)
