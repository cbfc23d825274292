shim_add_client_program(runtime_program runtime_program.cpp)
find_package(Threads REQUIRED)
target_link_libraries(runtime_program PRIVATE Threads::Threads ${CMAKE_DL_LIBS})
target_include_directories(runtime_program PRIVATE "${PROJECT_SOURCE_DIR}/src")
