# unit/ holds GoogleTest tests of the parts. The other folders test the built product from outside,
# with pytest; one that needs programs of its own has a CMakeLists.txt for them.

find_package(GTest)
find_package(Python3 COMPONENTS Interpreter)
if(NOT GTest_FOUND OR NOT Python3_FOUND)
  message(WARNING "The tests need GoogleTest and Python, and are left out. scripts/test installs both.")
  return()
endif()

set(CMAKE_RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/tests/bin")
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/tests/lib")

file(GLOB test_lists CONFIGURE_DEPENDS */CMakeLists.txt)
foreach(list IN LISTS test_lists)
  get_filename_component(folder "${list}" DIRECTORY)
  add_subdirectory("${folder}")
endforeach()

add_test(NAME product COMMAND Python3::Interpreter -m pytest "--build-dir=${PROJECT_BINARY_DIR}"
         WORKING_DIRECTORY "${PROJECT_SOURCE_DIR}")
