find_package(Threads REQUIRED)

shim_add_client_program(captured captured.c)
target_link_libraries(captured PRIVATE Threads::Threads)
