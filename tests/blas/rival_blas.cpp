// A program's own BLAS, which shares names with OpenBLAS. The CPU back end must never call it.
#include <cstdlib>

// NOLINTBEGIN(readability-identifier-naming): OpenBLAS's names
extern "C" {
[[gnu::visibility("default")]] void dgemm_() { std::abort(); }
[[gnu::visibility("default")]] void blas_memory_alloc() { std::abort(); }
}
// NOLINTEND(readability-identifier-naming)
