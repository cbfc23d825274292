# It has the soname of Debian's BLAS, so that LD_LIBRARY_PATH puts it under the test programs.
add_library(fortran_blas SHARED fortran_blas.cpp)
set_target_properties(fortran_blas PROPERTIES OUTPUT_NAME blas SOVERSION 3
  LIBRARY_OUTPUT_DIRECTORY "${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/fortran-blas")
target_link_libraries(fortran_blas PRIVATE shim_backend)
if(CUDAToolkit_FOUND)
  target_link_libraries(fortran_blas PRIVATE CUDA::cublas CUDA::cudart)
else()
  target_link_libraries(fortran_blas PRIVATE cublas_shim cublas_shim_cudart)
endif()
