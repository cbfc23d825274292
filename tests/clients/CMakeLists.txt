# A library whose symbols a client does not name is dropped from its link, so that the clients which
# open cuBLAS themselves have no other way to it.
add_link_options(LINKER:--as-needed)
link_libraries(${CMAKE_DL_LIBS})

if(CUDAToolkit_FOUND)
  add_compile_definitions(CUBLAS_SONAME="libcublas.so.${CUDAToolkit_VERSION_MAJOR}")
  set(cuda_libraries CUDA::cublas CUDA::cudart)
else()
  add_compile_definitions(CUBLAS_SONAME="libcublas.so.13")
  set(cuda_libraries cublas_shim cublas_shim_cudart)
endif()

foreach(client rust_cuda dopt kn_cuda_sys cudarc)
  shim_add_client_program(client_${client} ${client}.cpp)
endforeach()
if(CUDAToolkit_FOUND)
  target_link_libraries(client_kn_cuda_sys PRIVATE CUDA::cublasLt)
endif()

add_executable(client_interpreter interpreter.cpp)
foreach(module framework_linked framework_opening)
  add_library(${module} MODULE framework.cpp)
  target_link_libraries(${module} PRIVATE ${cuda_libraries})
endforeach()
target_compile_definitions(framework_opening PRIVATE OPENS_CUBLAS)
