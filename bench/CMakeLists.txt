find_package(benchmark QUIET)
if(NOT benchmark_FOUND)
  message(STATUS "The benchmark needs Google Benchmark (libbenchmark-dev), and is left out.")
  return()
endif()

# It has NVIDIA's soname, so that the shim finds it as it finds real cuBLAS.
add_library(idle_cublas SHARED idle_cublas.cpp)
set_target_properties(idle_cublas PROPERTIES
  OUTPUT_NAME cublas SOVERSION 13 CXX_VISIBILITY_PRESET default)

add_executable(call_cost call_cost.cpp summary.cpp worker.cpp workloads.cpp)
target_link_libraries(call_cost PRIVATE benchmark::benchmark ${CMAKE_DL_LIBS})
target_compile_definitions(call_cost PRIVATE
  SHIM_COMMAND="$<TARGET_FILE:cublas-shim>" IDLE_CUBLAS="$<TARGET_FILE:idle_cublas>")
add_dependencies(call_cost cublas-shim idle_cublas)
if(CUDAToolkit_FOUND)
  target_compile_definitions(call_cost PRIVATE
    COMPUTE_SANITIZER="${CUDAToolkit_BIN_DIR}/compute-sanitizer"
    REAL_CUBLAS="$<TARGET_FILE:CUDA::cublas>" REAL_CUDART="$<TARGET_FILE:CUDA::cudart>")
else()
  target_compile_definitions(call_cost PRIVATE COMPUTE_SANITIZER="compute-sanitizer"
    REAL_CUBLAS="libcublas.so" REAL_CUDART="libcudart.so")
endif()

add_custom_target(bench COMMAND call_cost USES_TERMINAL)
