#include "cuda/scan_kernel.hpp"

#include <algorithm>
#include <bit>
#include <cstddef>

#include "base/hash.hpp"
#include "base/text.hpp"
#include "cuda/watcher.hpp"

namespace shim::scan_kernel {
namespace {

constexpr std::int64_t widest = 16;

std::string load_job() {
  std::string text = format(R"(
  mov.u64 job, jobs;  mov.u32 i, %ctaid.y;  mad.wide.u32 job, i, {}, job;
)",
                            sizeof(Job));
#define LOAD(name, member) \
  text += format("  .reg .s64 {0};  ld.param.s64 {0}, [job+{1}];\n", #name, offsetof(Job, member));
#define OF_REGION(name) LOAD(name, region.name)
#define OF_JOB(name) LOAD(name, name)
  // clang-format off
  OF_REGION(address) OF_REGION(indirect) OF_REGION(batches) OF_REGION(stride) OF_REGION(rows)
  OF_REGION(cols) OF_REGION(below) OF_REGION(above) OF_REGION(start) OF_REGION(step)
  OF_REGION(growth) OF_REGION(batch_bytes) OF_REGION(element_size) OF_REGION(part_size)
  OF_REGION(exponent_bits) OF_REGION(non_finite_bits) OF_REGION(wants_sums)
  OF_JOB(width) OF_JOB(blocks) OF_JOB(lane_bits) OF_JOB(shift) OF_JOB(keep) OF_JOB(scale)
  OF_JOB(exponents) OF_JOB(increments) OF_JOB(signs) OF_JOB(totals) OF_JOB(answer)
#undef OF_JOB
#undef OF_REGION
#undef LOAD
  return text;
  // clang-format on
}

/// Takes the elements beyond the `kept` diagonals on one side off the count in `u`.
std::string leave_out_corner(std::string_view length, std::string_view breadth,
                             std::string_view kept) {
  return format(R"(
  sub.s64 t, {0}, {2};  sub.s64 t, t, 1;  sub.s64 v, t, {1};  max.s64 t, t, 0;  max.s64 v, v, 0;
  mad.lo.s64 t, t, t, t;  mad.lo.s64 v, v, v, v;  sub.s64 t, t, v;  shr.s64 t, t, 1;  sub.s64 u, u, t;)",
                length, breadth, kept);
}

/// A thread takes every `ny`th column, and in each every `dx`th byte. It loads them into w0 to w3.
/// Their place among the region's elements is `packed + at`.
std::string walk() {
  return format(R"(
  mov.u32 thread, %tid.x;  mov.u32 i, %ctaid.x;  cvt.s64.u32 t, i;
  setp.ge.s64 p, t, blocks;  @p ret;
  mov.u64 own, block_totals;
  setp.lt.u32 p, thread, {0};  mad.wide.u32 t, thread, 8, own;  @p st.shared.u64 [t], 0;
  bar.sync 0;
  mad.lo.u32 i, i, {1}, thread;  cvt.s64.u32 t, i;  cvt.u32.s64 j, lane_bits;
  shr.s64 y, t, j;  shl.b64 u, y, j;  sub.s64 x, t, u;  mul.lo.s64 x, x, width;  shl.b64 dx, width, j;
  mul.lo.s64 ny, blocks, {1};  shr.s64 ny, ny, j;
  setp.ne.s64 sums, wants_sums, 0;
  cvt.u32.s64 bytes, width;  cvt.u32.s64 shift32, shift;  cvt.u32.s64 keep32, keep;
  cvt.u32.s64 i, scale;  mov.b32 scale32, i;  mov.b64 {{i, non_finite32}}, non_finite_bits;
  cvt.u32.s64 exponents32, exponents;  cvt.u32.s64 increments32, increments;  cvt.u32.s64 signs32, signs;
  setp.eq.s64 p, exponent_bits, 0;  cvt.u32.s64 form, part_size;  @p add.u32 form, form, 16;
  mov.f32 least32, 0f7F800000;  mov.f32 greatest32, 0fFF800000;
  mov.f64 least, 0d7FF0000000000000;  mov.f64 greatest, 0dFFF0000000000000;
COLUMN:
  mul.lo.s64 t, batches, cols;  setp.ge.s64 p, y, t;  @p bra DONE;
  div.s64 batch, y, cols;  mul.lo.s64 t, batch, cols;  sub.s64 col, y, t;  add.s64 y, y, ny;
  mul.lo.s64 t, batch, stride;  mad.lo.s64 column, t, element_size, address;
  setp.ne.s64 p, indirect, 0;  mad.lo.s64 t, batch, 8, address;  @p ld.global.s64 column, [t];
  mad.lo.s64 t, col, col, col;  shr.s64 t, t, 1;  mad.lo.s64 u, col, step, start;
  mad.lo.s64 u, t, growth, u;  mad.lo.s64 column, u, element_size, column;
  mul.lo.s64 u, rows, col;{2}{3}
  sub.s64 at, col, above;  max.s64 at, at, 0;  sub.s64 u, u, at;
  mul.lo.s64 u, u, element_size;  mad.lo.s64 packed, batch, batch_bytes, u;
  mad.lo.s64 at, at, element_size, x;  sub.s64 at, at, dx;
  add.s64 end, col, below;  add.s64 end, end, 1;  min.s64 end, end, rows;
  mul.lo.s64 end, end, element_size;
NEXT:
  add.s64 at, at, dx;  setp.ge.s64 p, at, end;  @p bra COLUMN;
  add.s64 t, column, at;
  setp.eq.u32 wide, bytes, 16;  @!wide bra NARROW;
  ld.global.v4.u32 {{w0, w1, w2, w3}}, [t];  bra LOADED;
NARROW:
  mov.u32 w1, 0;  mov.u32 w2, 0;  mov.u32 w3, 0;
  setp.eq.u32 p, bytes, 8;  @p ld.global.v2.u32 {{w0, w1}}, [t];
  setp.eq.u32 p, bytes, 4;  @p ld.global.u32 w0, [t];
  setp.eq.u32 p, bytes, 2;  @p ld.global.u16 w0, [t];
  setp.eq.u32 p, bytes, 1;  @p ld.global.u8 w0, [t];
LOADED:
)",
                offsetof(ScanAnswer, is_ready) / 8, threads,
                leave_out_corner("rows", "col", "below"), leave_out_corner("col", "rows", "above"));
}

/// Adding 1 to a full exponent carries into the sign, which tests all the parts of a word at once.
/// Without that, a scan of halves is bound by instructions and not by memory.
std::string skip_finite() {
  std::string text = "  mov.u32 j, 0;\n";
  for (const char* word : {"w0", "w1", "w2", "w3"})
    text += format("  and.b32 i, {}, exponents32;  add.u32 i, i, increments32;  or.b32 j, j, i;\n",
                   word);
  return text + "  and.b32 j, j, signs32;  setp.eq.u32 p, j, 0;  @p bra NEXT;\n";
}

/// This is multilinear_digest, a word at a time.
std::string add_to_checksum() {
  std::string text = R"(
  @!sums bra SUMMED;
  add.s64 t, packed, at;  cvt.u32.s64 i, t;  and.b32 i, i, 3;  shl.b32 i, i, 3;  shl.b32 word, w0, i;
  shr.s64 t, t, 2;  cvt.u32.s64 index, t;)";
  for (const char* word : {"word", "w1", "w2", "w3"}) {
    text += format(R"(
  add.u32 index, index, 1;
  mul.lo.u32 i, index, {1};  shr.u32 j, i, 15;  xor.b32 i, i, j;
  mul.lo.u32 i, i, {2};  shr.u32 j, i, 13;  xor.b32 i, i, j;
  mad.wide.u32 checksum_low, {0}, i, checksum_low;
  mul.lo.u32 i, i, {3};  shr.u32 j, i, 16;  xor.b32 i, i, j;
  mad.wide.u32 checksum_high, {0}, i, checksum_high;
  setp.le.u32 p, bytes, 4;  @p bra SUMMED;)",
                   word, key_factors[0], key_factors[1], key_factors[2]);
  }
  return text + "\nSUMMED:\n";
}

/// Parts that fit a float are compared as floats, because many GPUs are slow with doubles.
std::string add_part(int size, bool is_integer, int offset) {
  const int word = offset / 4;
  std::string text = size == 8 ? format("  mov.u32 i, w{};", word + 1)
                               : format("  shl.b32 i, w{}, {};", word, 8 * (4 - size - offset % 4));
  text += is_integer ? "  setp.eq.u32 finite, i, i;"
                     : "  and.b32 j, i, non_finite32;  setp.ne.u32 finite, j, non_finite32;";
  text += "  and.pred all_finite, all_finite, finite;  and.pred p, finite, sums;\n";
  if (size == 8 || (size == 4 && is_integer)) {
    text += size == 4    ? "  cvt.rn.f64.s32 number, i;"
            : is_integer ? format("  mov.b64 t, {{w{}, i}};  cvt.rn.f64.s64 number, t;", word)
                         : format("  mov.b64 number, {{w{}, i}};", word);
    text +=
        "  @finite min.f64 least, least, number;  @finite max.f64 greatest, greatest, number;\n";
  } else {
    text += "  shr.s32 i, i, shift32;  and.b32 i, i, keep32;";
    text += is_integer ? "  cvt.rn.f32.s32 single, i;"
                       : "  mov.b32 single, i;  mul.f32 single, single, scale32;";
    text += R"(
  @finite min.f32 least32, least32, single;  @finite max.f32 greatest32, greatest32, single;
  @p cvt.f64.f32 number, single;)";
  }
  return text + "  @p add.f64 sum, sum, number;  @p fma.rn.f64 squares, number, number, squares;\n";
}

std::string add_to_statistics() {
  std::string text = "  setp.eq.u32 all_finite, bytes, bytes;\n";
  for (const auto& [size, is_integer] :
       {std::pair{2, false}, {4, false}, {8, false}, {1, false}, {1, true}, {4, true}, {8, true}}) {
    const int form = size + (is_integer ? 16 : 0);
    text += format("  setp.ne.u32 p, form, {0};  @p bra NOT_{0};\n", form);
    for (int offset = 0; offset < widest; offset += size)
      text += add_part(size, is_integer, offset) + (offset == 0 ? "  @!wide bra ADDED;\n" : "");
    text += format("  bra ADDED;\nNOT_{}:\n", form);
  }
  return text + "ADDED:\n  @all_finite bra NEXT;\n";
}

/// This is the rare way, for bytes among which some part is not finite. See ScanAnswer::note.
std::string note_non_finite() {
  return format(R"(
  mov.u32 index, 0;
PART:
  setp.ge.u32 p, index, bytes;  @p bra NEXT;
  mov.b64 t, {{w0, w1}};  setp.ge.u32 p, index, 8;  @p mov.b64 t, {{w2, w3}};
  and.b32 i, index, 7;  shl.b32 i, i, 3;  shr.u64 t, t, i;
  cvt.u32.s64 word, part_size;  mad.lo.s32 j, word, -8, 64;  shl.b64 t, t, j;
  cvt.s64.u32 u, index;  add.u32 index, index, word;
  and.b64 v, t, non_finite_bits;  setp.ne.u64 p, v, non_finite_bits;  @p bra PART;
  add.u64 non_finite, non_finite, 1;
  add.s64 u, u, packed;  add.s64 u, u, at;  shl.b64 u, u, {0};
  mov.b64 v, 0x{1:x}{1:x}{1:x}{1:x};  shl.b64 v, v, j;
  setp.eq.u64 p, t, v;  setp.gt.and.u32 p, word, 1, p;  @p or.b64 u, u, {2};
  setp.lt.s64 p, t, 0;  @p or.b64 u, u, {3};
  cvt.u32.s64 i, exponent_bits;  sub.u32 i, 64, i;  mov.b64 v, -1;  shl.b64 v, v, i;  shl.b64 t, t, 1;
  setp.ne.u64 p, t, v;  @p or.b64 u, u, {4};
  and.b64 v, u, 7;  setp.eq.u64 p, v, {3};  not.b64 u, u;
  @p max.u64 coded_first_minus_infinity, coded_first_minus_infinity, u;
  @!p max.u64 coded_first, coded_first, u;
  bra PART;
DONE:
  cvt.f64.f32 number, least32;  min.f64 least, least, number;  neg.f64 least, least;
  cvt.f64.f32 number, greatest32;  max.f64 greatest, greatest, number;
  mov.b64 t, least;  shr.s64 u, t, 63;  or.b64 u, u, 0x8000000000000000;  xor.b64 coded_least, t, u;
  mov.b64 t, greatest;  shr.s64 u, t, 63;  or.b64 u, u, 0x8000000000000000;
  xor.b64 coded_greatest, t, u;
)",
                NonFinite::kind_bits, unwritten_mark, NonFinite::unwritten, NonFinite::negative,
                NonFinite::nan);
}

/// Repeats a text for each field of an answer. It gets the name, the offset and the operation.
std::string for_each_total(fmt::string_view pattern) {
  std::string text;
  const auto add = [&](const char* name, std::size_t offset, const char* operation) {
    text += format_packed(pattern, fmt::make_format_args(name, offset, operation)) + '\n';
  };
#define TOTAL(name, operation) add(#name, offsetof(ScanAnswer, name), operation);
  // clang-format off
  TOTAL(checksum_low, "add.u64") TOTAL(checksum_high, "add.u64") TOTAL(non_finite, "add.u64")
  TOTAL(sum, "add.f64") TOTAL(squares, "add.f64")
  TOTAL(coded_least, "max.u64") TOTAL(coded_greatest, "max.u64")
  TOTAL(coded_first, "max.u64") TOTAL(coded_first_minus_infinity, "max.u64")
#undef TOTAL
  return text;
  // clang-format on
}

/// Combines a warp's totals, then a block's, then the grid's. The last block tells the host.
std::string combine() {
  return "  mov.u32 index, 16;\nHALVE:\n" + for_each_total(R"(
  mov.b64 {{i, j}}, {0};  shfl.sync.bfly.b32 i, i, index, 31, -1;
  shfl.sync.bfly.b32 j, j, index, 31, -1;  mov.b64 t, {{i, j}};  {2} {0}, {0}, t;)") +
         R"(
  shr.u32 index, index, 1;  setp.ne.u32 p, index, 0;  @p bra HALVE;
  and.b32 i, thread, 31;  setp.eq.u32 p, i, 0;
)" + for_each_total("  @p red.shared.{2} [own+{1}], {0};") +
         "  bar.sync 0;\n  setp.ne.u32 p, thread, 0;  @p ret;\n" +
         for_each_total("  ld.shared.b64 {0}, [own+{1}];  red.global.{2} [totals+{1}], {0};") +
         format(R"(
  membar.gl;  cvt.u32.s64 j, blocks;  sub.u32 j, j, 1;  atom.global.inc.u32 i, [totals+{}], j;
  setp.ne.u32 p, i, j;  @p ret;
  membar.gl;
)",
                offsetof(ScanAnswer, is_ready)) +
         for_each_total("  atom.global.exch.b64 {0}, [totals+{1}], 0;") +
         for_each_total("  st.volatile.global.b64 [answer+{1}], {0};") +
         format("  membar.sys;  st.volatile.global.u32 [answer+{}], 1;\n  ret;\n",
                offsetof(ScanAnswer, is_ready));
}

/// Columns and batches with no gap between them are one column, which loads faster.
void join_columns(Region& region) {
  if (region.cols != 1 && region.step != region.rows) return;
  region.step = region.rows *= region.cols;
  region.cols = 1;
  if (region.indirect != 0 || region.stride != region.rows) return;
  region.batch_bytes *= region.batches;
  region.step = region.stride = region.rows *= region.batches;
  region.batches = 1;
}

bool is_aligned_for_wide_loads(const Region& region) {
  const std::int64_t counts =
      region.rows | (region.cols > 1 ? region.step : 0) | (region.batches > 1 ? region.stride : 0);
  return region.indirect == 0 && (region.address | counts * region.element_size) % widest == 0;
}

}  // namespace

Job Job::of(const Region& region) {
  constexpr std::uint64_t most_blocks = 256, loads_for_each_thread = 4;
  Job job{};
  Region& own = job.region = region;
  const bool is_full =
      own.below >= own.rows && own.above >= own.cols && own.start == 0 && own.growth == 0;
  if (is_full) join_columns(own);
  job.width = is_full && is_aligned_for_wide_loads(own) ? widest : own.part_size;

  const std::uint64_t loads = own.batches * own.batch_bytes / job.width;
  const std::uint64_t in_column =
      std::min(own.rows, own.below + own.above + 1) * own.element_size / job.width;
  const std::uint64_t blocks =
      std::min(std::bit_ceil(loads / threads / loads_for_each_thread), most_blocks);
  job.blocks = static_cast<std::int64_t>(blocks);
  // To find a column takes many instructions, so a thread should do several loads in each.
  const std::uint64_t lanes = std::max(std::min<std::uint64_t>(in_column, 32), in_column / 8);
  const std::uint64_t for_all = blocks * threads / (own.batches * own.cols);
  job.lane_bits =
      std::countr_zero(std::min(std::bit_ceil(std::max(lanes, for_all)), blocks * threads));

  // A part starts at the top of 32 bits. An integer moves to the bottom, and any other part to
  // where a float has its exponent's lowest bit. Then a power of two makes up for the other bias.
  const auto bits = static_cast<int>(8 * std::min<std::int64_t>(own.part_size, 4));
  const auto exponent_bits = static_cast<int>(std::min<std::int64_t>(own.exponent_bits, 8));
  job.shift = exponent_bits == 0 ? 32 - bits : 9 - own.sign_bits - exponent_bits;
  const std::uint32_t sign = own.sign_bits == 0 ? 0 : exponent_bits == 0 ? ~0U : 1U << 31U;
  job.keep = sign | (~0U << (32 - bits) << own.sign_bits >> own.sign_bits >> job.shift);
  if (exponent_bits != 0) job.scale = (255 - (1 << (exponent_bits - 1))) << 23;

  // A job that needs its finite numbers too has every word look as if it had carried.
  const bool skips_finite = own.wants_sums == 0 && own.batches * own.batch_bytes > widest;
  const std::uint64_t exponent = skips_finite ? own.non_finite_bits << 1U >> 33U : 0;
  for (int below_top = 0; below_top < 32; below_top += bits) {
    job.exponents |= exponent >> below_top;
    job.increments |= (exponent & -exponent) >> below_top;
    job.signs |= 1U << 31U >> below_top;
  }
  if (!skips_finite) job.increments = job.signs;
  return job;
}

std::string source() {
  return format(R"(
.version 6.0
.target sm_60
.address_size 64
.visible .global .align 8 .b8 totals_of_all[{}];
.visible .entry scan(.param .align 8 .b8 jobs[{}]) .maxntid {}, 1, 1 .minnctapersm 2 {{
  .shared .align 8 .b8 block_totals[{}];
  .reg .s64 job, own, x, dx, y, ny, batch, col, column, packed, at, end;
  .reg .b64 t, u, v;
  .reg .b32 i, j, thread, index, word, w0, w1, w2, w3, bytes, form, shift32, keep32, non_finite32;
  .reg .b32 exponents32, increments32, signs32;
  .reg .f32 single, scale32, least32, greatest32;
  .reg .f64 number, least, greatest;
  .reg .pred p, sums, wide, finite, all_finite;
)",
                answers * sizeof(ScanAnswer), most_regions * sizeof(Job), threads,
                sizeof(ScanAnswer)) +
         for_each_total("  .reg .b64 {0};  mov.b64 {0}, 0;") + load_job() + walk() + skip_finite() +
         add_to_checksum() + add_to_statistics() + note_non_finite() + combine() + "}\n";
}

}  // namespace shim::scan_kernel
