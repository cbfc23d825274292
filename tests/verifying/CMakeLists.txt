# A cuBLAS for --library: the CPU back end, with a fault of the test's choice.
add_library(faulty_cublas MODULE faulty_exports.cpp faults.cpp plain_product.cpp)
target_link_libraries(faulty_cublas PRIVATE shim_backend shim_data)
target_link_options(faulty_cublas PRIVATE LINKER:-Bsymbolic)
set_source_files_properties(faulty_exports.cpp PROPERTIES COMPILE_OPTIONS "-O0;-g0")
