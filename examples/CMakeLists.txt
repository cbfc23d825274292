shim_add_client_program(conjugate_gradient conjugate_gradient.c)
target_compile_options(conjugate_gradient PRIVATE -g)  # so that findings have its lines
