#include "replay/lt_setup.hpp"

#include <algorithm>

#include "api/contract.hpp"
#include "base/text.hpp"
#include "replay/layout.hpp"
#include "replay/unplayable.hpp"

namespace shim::replay {
namespace {

enum class Pointee : std::uint8_t { none, factor, maximum, auxiliary, bias_gradient };

/// An attribute that a trace holds beside its LtMatmul. No other is ever passed on.
struct Further {
  std::int32_t id;
  int bytes;
  Pointee pointee = Pointee::none;
  std::string_view name = {};
  Enumeration enumeration = Enumeration::none;
};

constexpr std::int32_t bias_pointer = 8, bias_stride = 10, bias_type = 26;
constexpr std::int32_t auxiliary_ld = 12, auxiliary_stride = 13;

constexpr std::array<Further, 16> further{{
    {bias_pointer, 8, Pointee::bias_gradient, "bias_gradient"},
    {bias_stride, 8},
    {11, 8, Pointee::auxiliary, "auxiliary"},
    {auxiliary_ld, 8},
    {auxiliary_stride, 8},
    {15, 4},  // SM_COUNT_TARGET
    {17, 8, Pointee::factor, "A_scale"},
    {18, 8, Pointee::factor, "B_scale"},
    {19, 8, Pointee::factor, "C_scale"},
    {20, 8, Pointee::factor, "D_scale"},
    {21, 8, Pointee::maximum, "D_amax"},
    {22, 4, Pointee::none, "", Enumeration::data_type},  // EPILOGUE_AUX_DATA_TYPE
    {23, 8, Pointee::factor, "auxiliary_scale"},
    {24, 8, Pointee::maximum, "auxiliary_amax"},
    {25, 1},  // FAST_ACCUM
    {bias_type, 4, Pointee::none, "", Enumeration::data_type},
}};

bool fits_int(Word value) { return value == static_cast<std::int32_t>(value); }

void require_named(Enumeration enumeration, Word value, std::string_view what) {
  if (!fits_int(value) || enumerator_name(enumeration, value).empty())
    throw Unplayable(format("its {} is {}, which this release does not know", what, value));
}

LtMatrixSetup setup_of(const LtLayout& layout) {
  require_named(Enumeration::data_type, layout.type, "matrix type");
  if (layout.order < 0 || is_tiled_or_planar(layout))
    throw Unplayable("it has a tiled or planar layout");
  if (layout.rows < 0 || layout.cols < 0 || layout.batches < 0 || !fits_int(layout.batches))
    throw Unplayable("one of its layouts has an impossible size");
  constexpr std::int32_t order = 1, batch_count = 5, batch_offset = 6, batch_mode = 8;
  LtMatrixSetup setup{layout.type, layout.rows, layout.cols, layout.ld, {}};
  if (layout.order != 0) setup.settings.push_back({order, 4, layout.order, Enumeration::lt_order});
  if (layout.batches != 1) setup.settings.push_back({batch_count, 4, layout.batches});
  if (layout.stride != 0) setup.settings.push_back({batch_offset, 8, layout.stride});
  if (layout.pointer_array != 0) setup.settings.push_back({batch_mode, 4, 1});
  return setup;
}

Word value_of(const trace::RecordedCall& recorded, std::int32_t id) {
  const auto found = std::ranges::find(recorded.lt_attributes, id, &trace::LtAttribute::id);
  return found == recorded.lt_attributes.end() ? 0 : found->value;
}

/// No footprint describes these, so the room is enough for the widest type.
std::int64_t room_for(Pointee pointee, const trace::RecordedCall& recorded) {
  const LtMatmul& lt = *recorded.lt;
  const auto real = [](Word value) {
    if (value < 0) throw Unplayable("its epilogue has a negative step");
    return static_cast<double>(value);
  };
  const double longer = real(std::max(lt.m(), lt.n()));
  const double batches = real(lt.layout(Role::d).batches);
  double elements = 1;
  if (pointee == Pointee::auxiliary) {
    const Word columns = lt.layout(Role::d).order == LtLayout::row_major ? lt.m() : lt.n();
    elements += real(value_of(recorded, auxiliary_ld)) * real(columns) + longer +
                real(value_of(recorded, auxiliary_stride)) * batches;
  } else if (pointee == Pointee::bias_gradient) {
    elements += longer + real(value_of(recorded, bias_stride)) * batches;
  }
  const auto type = static_cast<DataType>(lt.layout(Role::d).type);
  const double each = std::max(size_of(type), 8);
  return static_cast<std::int64_t>(std::min<double>(elements * each, Buffer::largest));
}

void add_bias(const LtMatmul& lt, std::vector<LtSetting>& settings) {
  if (lt.layout(Role::d).pointer_array != 0) throw Unplayable("it has an array of biases");
  settings.push_back({bias_pointer, 8, lt.bias, Enumeration::none, "bias"});
  if (lt.bias_stride != 0) settings.push_back({bias_stride, 8, lt.bias_stride});
  const auto type = static_cast<Word>(lt.type_of(Role::bias));
  if (type == lt.bias_type && type >= 0)
    settings.push_back({bias_type, 4, type, Enumeration::data_type});
}

void add_further(const trace::RecordedCall& recorded, LtSetup& setup) {
  for (const trace::LtAttribute& attribute : recorded.lt_attributes) {
    const auto* known = std::ranges::find(further, attribute.id, &Further::id);
    const bool is_of_bias =
        attribute.id == bias_pointer || attribute.id == bias_stride || attribute.id == bias_type;
    if (known == further.end() || (is_of_bias && recorded.lt->adds_bias())) {
      throw Unplayable(format("it sets {}, which cannot be replayed",
                              enumerator_text(Enumeration::lt_matmul_attribute, attribute.id)));
    }
    if (std::ranges::count(setup.settings, attribute.id, &LtSetting::id) != 0) continue;
    const Word value = known->bytes == 8 ? attribute.value : static_cast<int>(attribute.value);
    const bool is_address = known->pointee != Pointee::none;
    setup.settings.push_back({attribute.id, known->bytes, value, known->enumeration, known->name,
                              is_address ? room_for(known->pointee, recorded) : 0});
    if (known->pointee == Pointee::factor) setup.reads_uncaptured = true;
  }
}

}  // namespace

LtSetup::LtSetup(const trace::RecordedCall& recorded, const MathMode* math_mode)
    : compute(recorded.lt->compute), scale_type(recorded.lt->scale_type) {
  const LtMatmul& lt = *recorded.lt;
  require_named(Enumeration::compute_type, lt.compute, "compute type");
  require_named(Enumeration::data_type, lt.scale_type, "scale type");
  const auto set = [this](std::int32_t id, Enumeration names, Word value, Word usual,
                          std::string_view what) {
    require_named(names, value, what);
    if (value != usual) settings.push_back({id, 4, value, names});
  };
  set(2, Enumeration::lt_pointer_mode, lt.pointer_mode, 0, "pointer mode");
  set(3, Enumeration::operation, lt.transa, 0, "transa");
  set(4, Enumeration::operation, lt.transb, 0, "transb");
  set(7, Enumeration::lt_epilogue, lt.epilogue, LtMatmul::plain_epilogue, "epilogue");
  std::ranges::transform(lt.layouts, matrices.begin(), setup_of);

  if (lt.adds_bias()) add_bias(lt, settings);
  constexpr Word gradient_of_activation = 8 | 64;  // these read the auxiliary matrix
  reads_uncaptured = (lt.epilogue & gradient_of_activation) != 0;
  add_further(recorded, *this);

  if (math_mode != nullptr) compute = math_mode->compute_type(compute, lt.type_of(Role::a));
  constexpr std::size_t at = HostValues::lt_algorithm;
  if (compute == lt.compute && recorded.inputs.has(at) &&
      recorded.inputs.at(at).size() == LtMatmul::algorithm_bytes)
    algorithm = recorded.inputs.at(at);
}

std::size_t LtSetup::descriptor_for(std::size_t matrix) const {
  constexpr std::size_t c = 2, d = 3;
  return matrix == d && matrices[c] == matrices[d] ? c : matrix;
}

}  // namespace shim::replay
