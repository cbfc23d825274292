# scripts/fuzz builds it with libFuzzer. Here it is only compiled, for the warnings and the linter.
add_library(reader_fuzzer OBJECT reader_fuzzer.cpp)
target_link_libraries(reader_fuzzer PRIVATE shim_trace)
