#include "backend/invoke.hpp"

#include "api/signature.hpp"

namespace shim {
namespace {

template <class Function>
struct Invoker;

template <class Result, class... Params>
struct Invoker<Result(Params...)> {
  static void invoke(void* function, Call& call) {
    [&]<std::size_t... At>(std::index_sequence<At...>) {
      auto* typed = reinterpret_cast<Result (*)(Params...)>(function);
      if constexpr (std::is_void_v<Result>) {
        typed(get_argument<Params>(call, At)...);
      } else {
        put_result(call, typed(get_argument<Params>(call, At)...));
      }
    }
    (std::index_sequence_for<Params...>{});
  }
};

constexpr std::array<Invoke, routine_count> invokers{
#define ROUTINE(symbol, shape, precision) &Invoker<Signature<RoutineId::symbol>>::invoke,
#include "api/routines.inc"
#undef ROUTINE
};

}  // namespace

Invoke invoker_of(const Routine& routine) { return invokers[routine.index()]; }

}  // namespace shim
