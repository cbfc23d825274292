cmake_minimum_required(VERSION 3.22)
project(cublas-shim VERSION 0.3.0 LANGUAGES C CXX
        DESCRIPTION "Validates, logs and traces calls to cuBLAS")

option(CUBLAS_SHIM_TESTS "Build the tests, benchmarks and examples" ${PROJECT_IS_TOP_LEVEL})
option(CUBLAS_SHIM_INSTALL "Add the rules that install and package it" ${PROJECT_IS_TOP_LEVEL})
option(CUBLAS_SHIM_WERROR "Treat warnings as errors" OFF)
option(CUBLAS_SHIM_USE_TOOLKIT "Test against the CUDA Toolkit where it is installed" ON)
set(CUBLAS_SHIM_SANITIZE "" CACHE STRING "Sanitizers to build with: address,undefined or thread")

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()

include(GNUInstallDirs)
include(cmake/Settings.cmake)
include(cmake/Sanitizers.cmake)
include(cmake/Dependencies.cmake)
include(cmake/ClientProgram.cmake)

add_subdirectory(src)
add_subdirectory(compat)

if(CUBLAS_SHIM_INSTALL)
  include(cmake/Install.cmake)
endif()
if(CUBLAS_SHIM_INSTALL AND PROJECT_IS_TOP_LEVEL)
  include(cmake/Packages.cmake)
endif()

if(CUBLAS_SHIM_TESTS)
  enable_testing()
  add_subdirectory(tests)
  add_subdirectory(examples)
  if(NOT CUBLAS_SHIM_SANITIZE)
    add_subdirectory(bench)
  endif()
endif()
