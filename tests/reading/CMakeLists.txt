# Optimised, so that a loop's line has several addresses.
add_compile_options(-g -O2)
shim_add_client_program(solver solver.c)
