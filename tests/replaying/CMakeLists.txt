if(NOT CUDAToolkit_FOUND)
  return()
endif()

# In a folder of its own, because it would hide the real driver.
add_library(pretend_driver MODULE pretend_driver.c)
set_target_properties(pretend_driver PROPERTIES PREFIX "" SUFFIX "" OUTPUT_NAME libcuda.so.1
  LIBRARY_OUTPUT_DIRECTORY "${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/pretend")

add_library(pretend_lt MODULE pretend_lt.c)
target_link_libraries(pretend_lt PRIVATE CUDA::cublasLt)
target_compile_options(pretend_lt PRIVATE -Wno-unused-parameter)
set_target_properties(pretend_lt PROPERTIES C_VISIBILITY_PRESET default)
