# The libraries that the product is built from. scripts/install-dependencies installs them.

function(shim_require_header variable header package)
  find_path(${variable} ${header})
  if(NOT ${variable})
    message(FATAL_ERROR "Cannot find ${header}. Install ${package}, or run scripts/install-dependencies.")
  endif()
  include_directories(SYSTEM "${${variable}}")
endfunction()

shim_require_header(FMT_INCLUDE_DIR fmt/format.h libfmt-dev)
shim_require_header(CLI11_INCLUDE_DIR CLI/CLI.hpp libcli11-dev)

# Only tests, benchmarks and examples use the toolkit.
if(CUBLAS_SHIM_TESTS AND CUBLAS_SHIM_USE_TOOLKIT)
  find_package(CUDAToolkit QUIET)
endif()
