include(link_replacement.cmake)
