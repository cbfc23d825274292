add_library(rival_blas MODULE rival_blas.cpp)
