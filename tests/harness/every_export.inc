// Defines every symbol of cuBLAS, as a call to the includer's `arrive<Result>(id, arguments...)`.

using Id = shim::RoutineId;

template <Id Row, class = shim::Signature<Row>>
struct Export;

// Taking a friend's address is what makes the compiler emit it.
// NOLINTBEGIN(bugprone-macro-parentheses): a declarator
#define ROUTINE(symbol, shape, precision)                                       \
  extern "C" [[gnu::visibility("default")]] shim::Signature<Id::symbol> symbol; \
  template <class Result, class... Params>                                      \
  struct Export<Id::symbol, Result(Params...)> {                              \
    [[gnu::used]] friend Result symbol(Params... all) {                         \
      return arrive<Result>(Id::symbol, all...);                                \
    }                                                                           \
  };                                                                            \
  template struct Export<Id::symbol>;                                         \
  [[gnu::used]] auto* const instantiated_##symbol = &(symbol);
// NOLINTEND(bugprone-macro-parentheses)
#include "api/routines.inc"
#undef ROUTINE
