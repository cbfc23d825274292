#include "api/host_values.hpp"

#include <algorithm>
#include <cstring>

#include "api/lt_matmul.hpp"
#include "base/peek.hpp"

namespace shim {
namespace {

constexpr std::size_t longest_text = 256;
constexpr Word most_groups = Word{1} << 20;

/// getrs, geqrf and gels report through one int on the host.
bool is_host_info(const Call& call, const Param& param) {
  const Family family = call.family();
  return param.role == Role::info &&
         (family == Family::getrs || family == Family::geqrf || family == Family::gels);
}

std::size_t scalar_bytes(const Call& call, const Param& param) {
  return static_cast<std::size_t>(size_of(call.type_of(param.role))) *
         static_cast<std::size_t>(param.scalar_count());
}

}  // namespace

ScalarSides scalar_sides(const Call& call, PointerMode mode) {
  constexpr Word lt_host = 0;
  constexpr Word lt_vector_alpha_host_beta = 4;
  if (call.shape->api == Api::lt) {
    const Word lt_mode = call.lt != nullptr ? call.lt->pointer_mode : -1;
    return {lt_mode == lt_host, lt_mode == lt_host || lt_mode == lt_vector_alpha_host_beta};
  }
  const bool host = call.shape->api != Api::v2 || mode == PointerMode::host;
  return {host, host};
}

std::string_view HostValues::at(std::size_t position) const {
  const auto [offset, size] = extents_[position];
  return {offset < inline_.size() ? &inline_[offset] : &overflow_[offset - inline_.size()], size};
}

void HostValues::set(std::size_t position, std::string_view bytes) {
  const auto size = static_cast<std::uint32_t>(bytes.size());
  present_ |= 1U << position;
  if (used_ + std::size_t{size} < inline_.size()) {
    extents_[position] = {used_, size};
    std::ranges::copy(bytes, &inline_[used_]);
    used_ += size;
  } else {
    extents_[position] = {static_cast<std::uint32_t>(inline_.size() + overflow_.size()), size};
    overflow_ += bytes;
  }
}

void HostValues::copy(std::size_t position, const void* from, std::size_t size) {
  if (size > 0 && is_readable(from, size)) set(position, {static_cast<const char*>(from), size});
}

void HostValues::read_inputs(const Call& call, ScalarSides sides) {
  const auto groups =
      static_cast<std::size_t>(std::clamp<Word>(call[Role::group_count], 0, most_groups));
  for (std::size_t at = 0; at < call.shape->count; ++at) {
    const Param& param = call.shape->all[at];
    if (param.kind == Kind::scalar) {
      if (!reads(param.access) || !sides.on_host(param.role)) continue;
      copy(at, call.address(param.role),
           scalar_bytes(call, param) * (param.passing == Passing::array ? groups : 1));
    } else if (param.passing == Passing::array) {
      copy(at, to_pointer(call.args[at]), groups * static_cast<std::size_t>(bytes_of(param.width)));
    } else if (param.kind == Kind::text) {
      const char* text = to_pointer<char>(call.args[at]);
      std::size_t length = 0;
      while (length < longest_text && is_readable(text + length, 1) && text[length] != '\0')
        ++length;
      copy(at, text, length);
    }
  }
}

void HostValues::read_outputs(const Call& call, ScalarSides sides) {
  if (call.status != Status::success) return;
  for (std::size_t at = 0; at < call.shape->count; ++at) {
    const Param& param = call.shape->all[at];
    if (param.kind == Kind::scalar) {
      if (writes(param.access) && sides.on_host(param.role))
        copy(at, call.address(param.role), scalar_bytes(call, param));
    } else if (param.passing == Passing::output || is_host_info(call, param)) {
      copy(at, to_pointer(call.args[at]),
           param.role == Role::info ? 4 : static_cast<std::size_t>(bytes_of(param.width)));
    }
  }
}

}  // namespace shim
