# Someone else's project. It uses cublas-shim from a git URL if it is given one, and else an
# installed one.
cmake_minimum_required(VERSION 3.22)
project(consumer LANGUAGES C)

if(SHIM_URL)
  include(FetchContent)
  FetchContent_Declare(cublas-shim GIT_REPOSITORY "${SHIM_URL}" GIT_TAG main)
  FetchContent_MakeAvailable(cublas-shim)
else()
  find_package(cublas-shim 0.1 REQUIRED)
endif()

add_executable(solver conjugate_gradient.c)
target_link_libraries(solver PRIVATE cublas-shim::cublas cublas-shim::cudart m)
file(GENERATE OUTPUT command.txt CONTENT "$<TARGET_FILE:cublas-shim::command>")
