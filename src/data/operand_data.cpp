#include "data/operand_data.hpp"

#include <cstring>
#include <numeric>

#include "api/groups.hpp"
#include "api/violations.hpp"

namespace shim {
namespace {

__extension__ using Wide = __int128;

/// The elements of a rows x cols matrix that are more than `kept` diagonals below the main one.
Wide corner(Wide rows, Wide cols, Wide kept) {
  const auto triangle = [](Wide side) { return side > 0 ? side * (side + 1) / 2 : 0; };
  return triangle(rows - 1 - kept) - triangle(rows - 1 - kept - cols);
}

Wide elements_in_batch(const Footprint& footprint) {
  const Wide count = Wide{footprint.rows} * footprint.cols -
                     corner(footprint.rows, footprint.cols, footprint.below) -
                     corner(footprint.cols, footprint.rows, footprint.above);
  return std::max<Wide>(count, 0);
}

Operand without_repeats(Operand operand) {
  Footprint& footprint = operand.footprint;
  if (!footprint.indirect && footprint.stride == 0) footprint.batches = 1;
  if (footprint.storage == Storage::vector && footprint.ld == 0) footprint.cols = 1;
  return operand;
}

/// A range of memory that is moved in one copy. A copy to or from the GPU has a high fixed cost, so
/// nearby columns and matrices are copied together with the padding between them, and packed on the
/// host. A window of several pieces is limited to 4 MiB, which bounds the temporary buffer.
struct Window {
  struct Piece {
    std::uint64_t address;
    std::size_t offset, size;  // in the contents
  };

  std::uint64_t begin = 0, end = 0;
  std::vector<Piece> pieces;
  std::size_t packed_size = 0;

  [[nodiscard]] bool is_gapless() const { return pieces.size() == 1; }

  [[nodiscard]] bool continues_with(const Piece& piece) const {
    return !pieces.empty() && piece.address == pieces.back().address + pieces.back().size &&
           piece.offset == pieces.back().offset + pieces.back().size;
  }

  /// Pieces may overlap or interleave, as when a batch repeats a matrix.
  [[nodiscard]] bool takes(const Piece& piece, std::uint64_t widest_gap) const {
    constexpr std::uint64_t largest = std::uint64_t{4} << 20U;
    if (pieces.empty() || (is_gapless() && continues_with(piece))) return true;
    return piece.address >= begin && piece.address <= end + widest_gap &&
           std::max({end - begin, piece.address + piece.size - begin, packed_size + piece.size}) <=
               largest;
  }

  void add(const Piece& piece) {
    if (pieces.empty()) begin = end = piece.address;
    if (continues_with(piece)) {
      pieces.back().size += piece.size;
    } else {
      pieces.push_back(piece);
    }
    end = std::max(end, piece.address + piece.size);
    packed_size += piece.size;
  }
};

/// Lists the indexes of an array of pointers in the order of their addresses.
std::vector<std::int64_t> order_in_memory(const std::vector<Word>& pointers) {
  std::vector<std::int64_t> order(pointers.size());
  std::iota(order.begin(), order.end(), 0);
  if (!std::ranges::is_sorted(pointers))
    std::ranges::stable_sort(order, {}, [&](std::int64_t at) { return pointers[at]; });
  return order;
}

bool for_each_window(const OperandData& data, const std::function<bool(const Window&)>& visit) {
  Footprint footprint = data.operand.footprint;
  if (footprint.below == Footprint::all && footprint.above == Footprint::all &&
      footprint.ld == footprint.rows) {
    footprint.rows *= footprint.cols;  // one long column
    footprint.cols = 1;
  }
  // Padding that is narrower than a page cannot contain an unmapped page, so it is safe to read.
  const std::uint64_t widest_gap = footprint.place == Place::device ? 65'535 : 4'095;
  const auto size = static_cast<std::uint64_t>(data.operand.element_size);
  Window window;
  const auto flush = [&] {
    const bool done = window.pieces.empty() || visit(window);
    window.pieces.clear();
    window.packed_size = 0;
    return done;
  };
  const std::int64_t cols = std::min(footprint.cols, footprint.rows + footprint.above);
  const auto batch_size = static_cast<std::size_t>(elements_in_batch(footprint)) * size;
  const std::vector<std::int64_t> order = order_in_memory(data.pointers);
  for (std::int64_t turn = 0; turn < footprint.batches; ++turn) {
    const std::int64_t batch = footprint.indirect ? order.at(turn) : turn;
    const auto address = static_cast<std::uint64_t>(data.batch_address(batch));
    std::size_t offset = batch * batch_size;
    for (std::int64_t col = 0; col < cols; ++col) {
      const Run run = footprint.column(col);
      if (run.length == 0) continue;
      const Window::Piece piece{address + run.offset * size, offset, run.length * size};
      if (!window.takes(piece, widest_gap) && !flush()) return false;
      window.add(piece);
      offset += piece.size;
    }
    if (data.spans_allocations && !flush()) return false;  // one copy cannot span two
  }
  return flush();
}

}  // namespace

Footprint scalar_footprint(const Param& param, Place place, std::int64_t count) {
  return Footprint::list(param.role, param.access, count).on(place);
}

void add_scalars(const Call& call, ScalarSides sides, Place place,
                 std::vector<OperandData>& operands) {
  for_each_position(call.params->scalars, [&](std::size_t at) {
    const Param& param = call.params->all[at];
    const DataType type = call.type_of(param.role);
    const Footprint footprint = scalar_footprint(param, place, call.scalar_length(param.role));
    const Word address = to_word(call.address(param.role));
    const bool is_there = sides.on_host(param.role) == (place == Place::host);
    if (!is_there || address == 0 || size_of(type) == 0 || footprint.empty()) return;
    operands.push_back(
        {{footprint, address, size_of(type), false, span_of(footprint, address, size_of(type))},
         type,
         call.group});
  });
}

std::uint64_t OperandData::size() const {
  Wide bytes = elements_in_batch(operand.footprint);
  for (const std::int64_t factor : {operand.footprint.batches, operand.element_size}) {
    if (bytes > INT64_MAX) return UINT64_MAX;
    bytes *= factor;
  }
  return bytes > INT64_MAX ? UINT64_MAX : static_cast<std::uint64_t>(bytes);
}

Word OperandData::batch_address(std::int64_t batch) const {
  if (operand.footprint.indirect) return pointers.at(static_cast<std::size_t>(batch));
  return static_cast<Word>(
      static_cast<std::uint64_t>(operand.address) +
      static_cast<std::uint64_t>(batch * operand.footprint.stride * operand.element_size));
}

OperandData::Position OperandData::position_of(std::int64_t index) const {
  // Only the lengths of columns matter here. Zero the leading dimension, because offsets computed
  // from an untrusted trace could overflow.
  Footprint footprint = operand.footprint;
  footprint.stored(Storage::dense).ld = 0;
  const auto in_batch =
      std::max<std::int64_t>(static_cast<std::int64_t>(elements_in_batch(footprint)), 1);
  Position position{index / in_batch, index % in_batch, 0};
  if (footprint.below == Footprint::all && footprint.above == Footprint::all && footprint.rows > 0)
    return {position.batch, position.row % footprint.rows, position.row / footprint.rows};
  for (; position.col < footprint.cols - 1 && position.row >= footprint.column(position.col).length;
       ++position.col)
    position.row -= footprint.column(position.col).length;
  position.row += footprint.column(position.col).first_row;
  return position;
}

Factor factor_of(const Call& problem, Role scalar, const FactorReader& read) {
  if (!problem.has(scalar)) return Factor::other;
  if (const std::optional<Factor> fixed = factor_by_mode(problem, scalar)) return *fixed;
  return problem.address(scalar) == nullptr ? Factor::zero : read(problem, scalar);  // as in geam
}

std::optional<std::vector<OperandData>> operand_data_of(const Call& call, ScalarSides sides,
                                                        const FactorReader& factor) {
  std::vector<OperandData> operands;
  bool legal = Violations(call, Contract(call), false).empty();
  if (!legal) return std::nullopt;
  for_each_group(call, [&](const Call& problem) {
    const Contract contract(problem);
    legal = legal && Violations(problem, contract, false).empty();
    if (!legal) return;
    add_scalars(problem, sides, Place::device, operands);
    const Factor alpha = factor_of(problem, Role::alpha, factor);
    const Factor beta = factor_of(problem, Role::beta, factor);
    for (const Operand& operand : Operands(problem, contract, alpha, beta)) {
      if (operand.footprint.is_inexact) continue;
      const DataType type =
          transfers(call.family()) ? DataType::none : problem.type_of(operand.footprint.role);
      operands.push_back({without_repeats(operand),
                          type,
                          problem.group,
                          {},
                          is_row_major(problem, operand.footprint.role)});
    }
  });
  return legal ? std::optional(std::move(operands)) : std::nullopt;
}

bool gather(const OperandData& data, const Copier& read, char* contents) {
  std::vector<char> image;
  return for_each_window(data, [&](const Window& window) {
    if (window.is_gapless())
      return read(contents + window.pieces[0].offset, window.begin, window.packed_size);
    image.resize(window.end - window.begin);
    if (!read(image.data(), window.begin, image.size())) return false;
    for (const Window::Piece& piece : window.pieces)
      std::memcpy(contents + piece.offset, &image[piece.address - window.begin], piece.size);
    return true;
  });
}

bool scatter(const OperandData& data, const Copier& read, const Copier& write,
             const char* contents) {
  std::vector<char> image;
  return for_each_window(data, [&](const Window& window) {
    if (window.is_gapless())
      return write(const_cast<char*>(contents) + window.pieces[0].offset, window.begin,
                   window.packed_size);
    image.resize(window.end - window.begin);
    if (!read(image.data(), window.begin, image.size())) return false;
    for (const Window::Piece& piece : window.pieces)
      std::memcpy(&image[piece.address - window.begin], contents + piece.offset, piece.size);
    return write(image.data(), window.begin, image.size());
  });
}

}  // namespace shim
