find_package(Threads REQUIRED)

shim_add_client_program(planted planted.c)
target_compile_options(planted PRIVATE -g)
target_link_libraries(planted PRIVATE Threads::Threads)
