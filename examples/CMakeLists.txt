foreach(name conjugate_gradient power_iteration)
  shim_add_client_program(${name} ${name}.c)
  target_compile_options(${name} PRIVATE -g)  # so that findings have its lines
endforeach()
