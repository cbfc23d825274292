#include "api/call.hpp"

#include <algorithm>

#include "api/lt_matmul.hpp"

namespace shim {

Call::Call(RoutineId id, std::initializer_list<Word> arguments)
    : routine(&shim::routine(id)), shape(routine->shape), args{}, values{} {
  std::ranges::copy(arguments, args.begin());
}

std::string_view Call::name_of(Role role) const {
  return role == Role::bias ? "bias" : routine->shape->param(role).name.view();
}

std::int32_t Call::letter_choice(Role role) const {
  return flag_of_letter(shape->param(role).enumeration, (*this)[role]);
}

DataType Call::derived_type(Role role) const {
  if (lt != nullptr) return lt->type_of(role);
  if (has(Role::compute) && has(Role::type_c)) {
    return scale_type((*this)[Role::compute], static_cast<DataType>((*this)[Role::type_c]));
  }
  return DataType::none;
}

}  // namespace shim
