# The libraries that the product is built from. scripts/install-dependencies installs them.

function(shim_require_header variable header package)
  find_path(${variable} ${header})
  if(NOT ${variable})
    message(FATAL_ERROR "Cannot find ${header}. Install ${package}, or run scripts/install-dependencies.")
  endif()
  include_directories(SYSTEM "${${variable}}")
endfunction()

shim_require_header(FMT_INCLUDE_DIR fmt/format.h libfmt-dev)
shim_require_header(XXHASH_INCLUDE_DIR xxhash.h libxxhash-dev)
shim_require_header(CLI11_INCLUDE_DIR CLI/CLI.hpp libcli11-dev)

# The HTML pages hold a copy of Chart.js, 3 or later. Without it they have their tables, but no plots.
find_file(CHART_JS NAMES chart.umd.js chart.min.js PATHS /usr/share/javascript/chart.js)
if(NOT CHART_JS)
  message(WARNING "Cannot find Chart.js, so reports will have no plots. Install libjs-chart.js.")
endif()

# libbacktrace comes with GCC, in GCC's own folders. Its header is copied out of there, because
# Clang cannot use the other headers in that folder.
find_program(GCC_PROGRAM gcc)
execute_process(COMMAND "${GCC_PROGRAM}" -print-file-name= OUTPUT_VARIABLE gcc_folder
                OUTPUT_STRIP_TRAILING_WHITESPACE)
find_file(BACKTRACE_HEADER backtrace.h HINTS "${gcc_folder}/include")
find_library(BACKTRACE_LIBRARY libbacktrace.a HINTS "${gcc_folder}")
if(NOT BACKTRACE_HEADER OR NOT BACKTRACE_LIBRARY)
  message(FATAL_ERROR "Cannot find libbacktrace. On Debian and Ubuntu, it comes with g++.")
endif()
configure_file("${BACKTRACE_HEADER}" "${PROJECT_BINARY_DIR}/third-party/backtrace.h" COPYONLY)
# Our copy of it asks src/stacks/module_file.cpp, instead of the loader, which modules to read.
set(backtrace_copy "${PROJECT_BINARY_DIR}/third-party/libbacktrace.a")
execute_process(COMMAND "${CMAKE_OBJCOPY}" --redefine-sym dl_iterate_phdr=shim_list_one_module
                        "${BACKTRACE_LIBRARY}" "${backtrace_copy}.new" COMMAND_ERROR_IS_FATAL ANY)
file(COPY_FILE "${backtrace_copy}.new" "${backtrace_copy}" ONLY_IF_DIFFERENT)
add_library(shim_backtrace INTERFACE)
target_include_directories(shim_backtrace SYSTEM INTERFACE "${PROJECT_BINARY_DIR}/third-party")
target_link_libraries(shim_backtrace INTERFACE "${backtrace_copy}")

# NVTX 3 is only headers, which Debian's main archive lacks. They come from NVIDIA's Python package,
# which pip's build and scripts/install-dependencies install, or else from the toolkit. They too are
# copied, because their folder may also have NVIDIA's cublas.h. Without them, --nvtx says so.
execute_process(COMMAND "${PROJECT_SOURCE_DIR}/.venv/bin/python" -c "import sys; print(*sys.path, sep=';')"
                OUTPUT_VARIABLE python_folders OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
find_path(NVTX_INCLUDE_DIR nvtx3/nvToolsExt.h HINTS ${python_folders}
          PATHS ${CUDAToolkit_ROOT} ENV CUDA_HOME /usr/local/cuda PATH_SUFFIXES nvidia/cu13/include include)
add_library(shim_nvtx INTERFACE)
if(NVTX_INCLUDE_DIR)
  file(REAL_PATH "${NVTX_INCLUDE_DIR}/nvtx3" nvtx_folder)  # COPY would copy a symbolic link as a link
  file(COPY "${nvtx_folder}/" DESTINATION "${PROJECT_BINARY_DIR}/third-party/nvtx3" NO_SOURCE_PERMISSIONS)
  target_include_directories(shim_nvtx SYSTEM INTERFACE "${PROJECT_BINARY_DIR}/third-party")
  target_compile_definitions(shim_nvtx INTERFACE CUBLAS_SHIM_HAS_NVTX)
else()
  message(WARNING "Cannot find nvtx3/nvToolsExt.h, so --nvtx will do nothing. "
                  "Run scripts/install-dependencies, or set NVTX_INCLUDE_DIR.")
endif()

# Only tests, benchmarks and examples use the toolkit.
if(CUBLAS_SHIM_TESTS AND CUBLAS_SHIM_USE_TOOLKIT)
  find_package(CUDAToolkit QUIET)
endif()
