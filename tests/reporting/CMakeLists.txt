set(CMAKE_UNITY_BUILD OFF)  # addr2line would name the file that includes faulty.c
# Optimised, so that the stacks have inlined frames and the loops are unrolled.
add_compile_options(-g -O2)
find_package(Threads REQUIRED)

foreach(name faulty_program faulty_stripped)
  shim_add_client_program(${name} faulty.c)
  target_link_libraries(${name} PRIVATE Threads::Threads ${CMAKE_DL_LIBS})
endforeach()
target_link_options(faulty_stripped PRIVATE -s)

# Its cuBLAS is that of the program that opens it.
add_library(faulty_plugin MODULE plugin.c)
target_include_directories(faulty_plugin PRIVATE "${PROJECT_SOURCE_DIR}/include")
