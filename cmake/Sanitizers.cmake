# With CUBLAS_SHIM_SANITIZE, the targets that link shim_sanitizers are instrumented: the product,
# and the tests of its parts. The programs that make mistakes on purpose are not.

add_library(shim_sanitizers INTERFACE)
set(runtimes "")
if(CUBLAS_SHIM_SANITIZE)
  if(NOT CMAKE_CXX_COMPILER_ID STREQUAL GNU)
    message(FATAL_ERROR "CUBLAS_SHIM_SANITIZE needs g++, whose sanitizers can be preloaded.")
  endif()
  target_compile_options(shim_sanitizers INTERFACE
    -fsanitize=${CUBLAS_SHIM_SANITIZE} -fno-sanitize-recover=all -fno-omit-frame-pointer -g1)
  target_link_options(shim_sanitizers INTERFACE -fsanitize=${CUBLAS_SHIM_SANITIZE})

  # A sanitizer must be loaded first, and looks for the C++ runtime only then.
  set(runtime asan)
  if(CUBLAS_SHIM_SANITIZE MATCHES thread)
    set(runtime tsan)
  endif()
  foreach(name ${runtime} stdc++)
    execute_process(COMMAND "${CMAKE_CXX_COMPILER}" -print-file-name=lib${name}.so
                    OUTPUT_VARIABLE path OUTPUT_STRIP_TRAILING_WHITESPACE)
    file(REAL_PATH "${path}" path)
    string(APPEND runtimes "${path}\n")
  endforeach()
endif()
file(CONFIGURE OUTPUT "${PROJECT_BINARY_DIR}/sanitizer-runtimes.txt" CONTENT "${runtimes}")
