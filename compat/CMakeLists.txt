include(link_replacement.cmake)
add_subdirectory(cudart)
