// Rules about devices, contexts, captures and mappings, and cublasLtMatmul.
#include <cmath>

#include "api/lt/descriptors.hpp"
#include "cuda/driver_api.hpp"
#include "fake_gpu.hpp"

namespace shim {
namespace {

TEST(Driver, errors_that_end_a_context_are_told_from_those_that_pass) {
  for (const int error : {214, 226, 700, 710, 716, 719, 721, 810, 911})
    EXPECT_TRUE(is_sticky(error)) << error;
  for (const int error : {0, 1, 2, 201, 500, 701, 709, 720, 900})
    EXPECT_FALSE(is_sticky(error)) << error;
}

TEST_F(RuleReports, unreachable_device) {
  EXPECT_EQ(findings_of(scal(4, allocate(16, 1))), "unreachable-device x");
  EXPECT_TRUE(refused);
}

TEST_F(RuleIsSilent, unreachable_device_when_there_is_peer_access) {
  device.peer_access = true;
  EXPECT_EQ(findings_of(scal(4, allocate(16, 1))), "");
}

TEST_F(RuleIsSilent, unreachable_device_when_it_is_a_transfer) {
  std::array<float, 4> host{};
  EXPECT_EQ(
      findings_of({RoutineId::cublasSetVector, {4, 4, to_word(&host), 1, allocate(16, 1), 1}}), "");
}

TEST_F(RuleReports, handle_context_when_another_is_current) {
  device.current = {&cublas, 2};
  EXPECT_EQ(findings_of(scal(4, allocate(16))), "handle-context handle");
  EXPECT_FALSE(refused);
}

TEST_F(RuleReports, handle_context_when_a_new_one_has_its_address) {
  device.current.id = 2;
  EXPECT_EQ(findings_of(scal(4, allocate(16))), "handle-context handle");
  EXPECT_TRUE(refused);  // cuBLAS would use the destroyed context's freed memory
}

TEST_F(RuleIsSilent, handle_leak_when_every_creation_gives_the_same_handle) {
  Word shared = 0x2000;
  const Call create(RoutineId::cublasLtCreate, {to_word(&shared)});
  for (int i = 0; i < 150; ++i) {
    handles.note_create(create, this, &device);
    ASSERT_EQ(findings_of(create), "");
  }
  handles.note_destroy(*handles.find(shared), this);
  EXPECT_EQ(handles.find(shared)->life, Life::live);
  for (int i = 1; i < 150; ++i) handles.note_destroy(*handles.find(shared), this);
  EXPECT_EQ(handles.find(shared)->life, Life::destroyed);
}

TEST_F(RuleIsSilent, handle_context_when_a_green_one_is_current_or_none) {
  device.current = {};
  EXPECT_EQ(findings_of(scal(4, allocate(16))), "");
  device.current = {&cublas, 2};
  device.green = true;
  EXPECT_EQ(findings_of(scal(4, allocate(16))), "");
}

Call asum(FakeGpuTest& test, Word result) {
  return {RoutineId::cublasSasum_v2, {FakeGpuTest::handle, 4, test.allocate(16), 1, result}};
}

TEST_F(RuleReports, host_result_in_capture) {
  float result = 0;
  device.capturing = true;
  EXPECT_EQ(findings_of(asum(*this, to_word(&result))), "host-result-in-capture result");
}

TEST_F(RuleIsSilent, host_result_in_capture_when_it_is_on_the_device) {
  device.capturing = true;
  settings.check = CheckLevel::deep;
  cublas.pointer_mode = PointerMode::device;
  EXPECT_EQ(findings_of(asum(*this, allocate(4))), "");
}

TEST_F(RuleIsSilent, dangling_operand_when_a_graph_will_allocate_it) {
  const Word future = allocate(0);
  EXPECT_EQ(findings_of(scal(4, future)), "dangling-operand x");
  device.capturing = true;
  EXPECT_EQ(findings_of(scal(4, future)), "");
}

TEST_F(RuleIsSilent, host_operand_when_the_gpu_reaches_pageable_memory) {
  std::vector<float> x(4);
  EXPECT_EQ(findings_of(scal(4, to_word(x.data()))), "host-operand x");
  device.pageable = true;
  EXPECT_EQ(findings_of(scal(4, to_word(x.data()))), "");
}

TEST_F(RuleIsSilent, device_operand_when_info_is_on_the_host) {
  int info = 0;
  EXPECT_EQ(findings_of({RoutineId::cublasSgeqrfBatched,
                         {handle, 8, 8, allocate(8), 8, allocate(8), to_word(&info), 1}}),
            "");
}

TEST_F(RuleIsSilent, operand_out_of_bounds_when_the_next_mapping_continues_it) {
  const Word x = allocate(gpu_page);
  allocate(gpu_page);
  EXPECT_EQ(findings_of(scal(gpu_page / 2, x)), "operand-out-of-bounds x");
  device.piecewise = true;
  EXPECT_EQ(findings_of(scal(gpu_page / 2, x)), "");
}

TEST_F(RuleReports, operand_out_of_bounds_when_it_leaves_the_last_mapping) {
  device.piecewise = true;
  EXPECT_EQ(findings_of(scal(gpu_page / 4 + 1, allocate(gpu_page))), "operand-out-of-bounds x");
  EXPECT_TRUE(refused);
}

TEST_F(RuleReports, operand_out_of_bounds_when_it_stays_in_its_page) {
  EXPECT_EQ(findings_of(scal(5, allocate(16))), "operand-out-of-bounds x");
  EXPECT_FALSE(refused);
}

TEST_F(RuleReports, operand_out_of_bounds_when_a_hole_lies_between_its_ends) {
  const Word x = allocate(gpu_page);
  allocate(0);
  allocate(gpu_page);
  EXPECT_EQ(findings_of(scal(3 * gpu_page / 4, x)), "operand-out-of-bounds x");
  EXPECT_TRUE(refused);
  Call stepping_over_it = scal(2, x);
  stepping_over_it.set(Role::incx, 2 * gpu_page / 4);
  EXPECT_EQ(findings_of(stepping_over_it), "operand-out-of-bounds x");
  EXPECT_FALSE(refused);
}

TEST_F(RuleReports, dangling_operand_when_a_neighbour_keeps_its_page_mapped) {
  EXPECT_EQ(findings_of(scal(4, allocate(16) + 1024)), "dangling-operand x");
  EXPECT_FALSE(refused);
  EXPECT_EQ(findings_of(scal(4, allocate(0))), "dangling-operand x");
  EXPECT_TRUE(refused);
}

TEST_F(RuleIsSilent, pointer_mode_when_it_was_set_past_the_shim) {
  Call call = scal(4, allocate(16));
  call.set(Role::alpha, allocate(4));
  EXPECT_EQ(findings_of(call), "pointer-mode alpha");
  cublas.pointer_mode = PointerMode::device;
  EXPECT_EQ(findings_of(call), "");
  EXPECT_FALSE(refused);
}

TEST_F(RuleIsSilent, discarded_workspace_when_another_module_borrows_the_handle) {
  const auto findings_if_discarded_at = [&](const void* code) {
    set(Setting::workspace, {RoutineId::cublasSetWorkspace_v2, {handle, allocate(256), 256}},
        reinterpret_cast<const void*>(&host_device));
    set(Setting::stream, {RoutineId::cublasSetStream_v2, {handle, 0}}, code);
    return findings_of(scal(4, allocate(16)));
  };
  EXPECT_EQ(findings_if_discarded_at(reinterpret_cast<const void*>(&loaded_driver)),
            "discarded-workspace handle");
  EXPECT_EQ(findings_if_discarded_at(stdout), "");
}

TEST_F(RuleReports, non_finite_input_when_in_a_band_or_a_packed_triangle) {
  settings.check = CheckLevel::deep;
  device.pageable = true;
  constexpr Word lower = 0, upper = 1;
  const float zero = 0;
  std::array<float, 3> x{1, 1, 1};
  std::array<float, 3> y{NAN, 1, 1};  // as cuBLAS would leave it
  const auto place_in = [&](std::vector<float> a, Call call) {
    call.set(Role::handle, handle);
    call.set(Role::n, 3);
    call.set(Role::a, to_word(a.data()));
    call.set(Role::x, to_word(&x));
    call.set(Role::y, to_word(&y));
    call.set(Role::alpha, to_word(&one));
    call.set(Role::beta, to_word(&zero));
    for (const Role role : {Role::incx, Role::incy, Role::k}) call.set(role, 1);
    call.set(Role::lda, 3);
    EXPECT_EQ(findings_of(call), format("non-finite-input {}", call.name_of(Role::a)));
    return message.substr(message.find("row"), 15);
  };
  const Call upper_band(RoutineId::cublasSsbmv_v2, {0, upper});
  EXPECT_EQ(place_in({NAN, 1, NAN, 1, 1, NAN, NAN, 1}, upper_band), "row 1, column 2");
  EXPECT_EQ(place_in({1, 1, NAN, 1, NAN, NAN, 1}, {RoutineId::cublasSsbmv_v2, {0, lower}}),
            "row 2, column 1");
  EXPECT_EQ(place_in({1, 1, 1, NAN, 1, 1}, {RoutineId::cublasSspmv_v2, {0, upper}}),
            "row 0, column 2");
  EXPECT_EQ(place_in({1, 1, 1, 1, NAN, 1}, {RoutineId::cublasSspmv_v2, {0, lower}}),
            "row 2, column 1");
}

/// D, 8 x 4 floats, from A, 8 x 2, and B, 2 x 4. Each operand fits exactly.
class LtMatmulRules : public FakeGpuTest {
 public:
  LtMatmulRules() {
    constexpr auto f32 = static_cast<Word>(DataType::f32);
    constexpr std::array<std::array<Word, 2>, 4> sizes{{{8, 2}, {2, 4}, {8, 4}, {8, 4}}};
    lt.scale_type = f32;
    for (std::size_t i = 0; i < sizes.size(); ++i) {
      const auto [rows, cols] = sizes.at(i);
      lt.layouts.at(i) = {.type = f32, .rows = rows, .cols = cols, .ld = rows};
      call.set(LtDescriptors::operands.at(i), allocate(rows * cols * 4));
    }
    call.set(Role::alpha, to_word(&one));
    call.set(Role::beta, to_word(&one));
    call.attach(&lt);
  }

  LtDescriptors lt;
  Call call{RoutineId::cublasLtMatmul, {handle}};
};

TEST_F(LtMatmulRules, AnExactFitIsSilentAndEachOverrunIsNamed) {
  EXPECT_EQ(findings_of(call), "");
  for (std::size_t i = 0; i < lt.layouts.size(); ++i) {
    device.allocations.at(i).size -= 4;
    EXPECT_EQ(findings_of(call), format("operand-out-of-bounds {}", "ABCD"[i]));
    device.allocations.at(i).size += 4;
  }
}

TEST_F(LtMatmulRules, RowOrderSwapsWhatTheLeadingDimensionCounts) {
  lt.layouts[3].order = LtLayout::row_major;
  EXPECT_EQ(findings_of(call), "operand-out-of-bounds D");
  lt.layouts[3].ld = 4;
  EXPECT_EQ(findings_of(call), "");
}

TEST_F(LtMatmulRules, OnlyCMayBeD) {
  call.set(Role::d, call[Role::c]);
  EXPECT_EQ(findings_of(call), "");
  call.set(Role::a, call[Role::d]);
  EXPECT_EQ(findings_of(call), "operand-overlap D");
}

TEST_F(LtMatmulRules, TheBiasHasAnElementForEachRow) {
  lt.epilogue = epilogue::bias;
  lt.bias = allocate(32);
  EXPECT_EQ(findings_of(call), "");
  lt.bias = allocate(28);
  EXPECT_EQ(findings_of(call), "operand-out-of-bounds BIAS_POINTER");
}

TEST_F(LtMatmulRules, BothPlanesOfAPlanarMatrixCount) {
  LtLayout& a = lt.layouts[0];
  const Word plane = ((a.cols - 1) * a.ld + a.rows) * 4;
  a.type = static_cast<Word>(DataType::c32);
  a.plane_offset = plane;
  call.set(Role::a, allocate(2 * plane));
  EXPECT_EQ(findings_of(call), "");
  call.set(Role::a, allocate(2 * plane - 4));
  EXPECT_EQ(findings_of(call), "operand-out-of-bounds A");
}

TEST_F(LtMatmulRules, AGroupedLayoutsArraysAreOnTheDevice) {
  static std::array<int, 3> on_host{};
  for (LtLayout& layout : lt.layouts) {
    layout = {.type = 0, .batches = 3, .batch_mode = LtLayout::grouped};
    layout.rows_array = layout.cols_array = layout.ld_array = allocate(12);
  }
  EXPECT_EQ(findings_of(call), "");
  lt.layouts[1].ld_width = 1;
  EXPECT_EQ(findings_of(call), "operand-out-of-bounds LD_ARRAY");
  lt.layouts[1].ld_array = allocate(24);
  lt.layouts[2].rows_array = to_word(&on_host);
  EXPECT_EQ(findings_of(call), "host-operand ROWS_ARRAY");
  lt.layouts[2] = lt.layouts[3];
  call.set(Role::b, allocate(16));
  EXPECT_EQ(findings_of(call), "operand-out-of-bounds B");
}

TEST_F(LtMatmulRules, TheWorkspaceIsCheckedAsAnOperand) {
  alignas(16) static std::array<char, 64> host{};
  call.set(Role::workspace_size, 64);
  for (const auto& [address, expected] :
       {std::pair{allocate(64), ""}, std::pair{Word{0}, ""},
        std::pair{allocate(48), "operand-out-of-bounds workspace"},
        std::pair{to_word(&host), "host-operand workspace"},
        std::pair{call[Role::d], "operand-overlap workspace"}}) {
    call.set(Role::workspace, address);
    EXPECT_EQ(findings_of(call), expected);
    EXPECT_FALSE(refused);
  }
}

TEST_F(LtMatmulRules, DIsInPlaceOfCOnlyInTheSameTypeAndOrder) {
  lt.layouts[0] = lt.layouts[1] = lt.layouts[2] =
      lt.layouts[3] = {.type = 0, .rows = 2, .cols = 2, .ld = 2};
  call.set(Role::d, call[Role::c]);
  EXPECT_EQ(findings_of(call), "");
  lt.layouts[3].order = LtLayout::row_major;
  EXPECT_EQ(findings_of(call), "operand-overlap D");
  lt.layouts[3] = {.type = static_cast<Word>(DataType::f16), .rows = 2, .cols = 2, .ld = 2};
  EXPECT_EQ(findings_of(call), "operand-overlap D");
}

TEST_F(LtMatmulRules, ScalarsFollowTheDescriptorsPointerMode) {
  call.set(Role::alpha, allocate(4));
  EXPECT_EQ(findings_of(call), "pointer-mode alpha");
  lt.pointer_mode = 1;
  EXPECT_EQ(findings_of(call), "pointer-mode beta");
  call.set(Role::beta, allocate(4));
  EXPECT_EQ(findings_of(call), "");
}

/// A batch of 1 x 1 matrices whose A lies at these offsets, in floats, in a buffer of `gib` GiB.
/// C lies in the same buffer if it has offsets too.
std::string findings_of_batch(FakeGpuTest& test, std::uint64_t gib, std::array<Word, 5> offsets,
                              std::optional<std::array<Word, 5>> offsets_of_c = {}) {
  const Word b = test.allocate(4), c = test.allocate(20), a = test.allocate(gib << 30U);
  std::array<std::array<Word, 5>, 3> arrays{};
  for (Word i = 0; i < 5; ++i) {
    arrays[0].at(i) = a + 4 * offsets.at(i);
    arrays[1].at(i) = b;
    arrays[2].at(i) = offsets_of_c ? a + 4 * offsets_of_c->at(i) : c + 4 * i;
  }
  test.device.allocations.push_back(
      {Space::device, 0, static_cast<std::uint64_t>(to_word(&arrays)), sizeof arrays});
  test.device.has_contents = false;
  test.settings.check = CheckLevel::deep;
  const Word one = to_word(&test.one);
  return test.findings_of({RoutineId::cublasSgemmBatched,
                           {FakeGpuTest::handle, 0, 0, 1, 1, 1, one, to_word(arrays[0].data()), 1,
                            to_word(arrays[1].data()), 1, one, to_word(arrays[2].data()), 1, 5}});
}

constexpr Word giga = Word{1} << 30U;

TEST_F(RuleReports, batch_overlap_when_an_output_repeats_in_any_order) {
  EXPECT_EQ(findings_of_batch(*this, 1, {}, {{5, 6, 6, 7, 8}}), "batch-overlap Carray");
  device.allocations.clear();
  EXPECT_EQ(findings_of_batch(*this, 1, {}, {{5, 6, 7, 8, 5}}), "batch-overlap Carray");
}

TEST_F(RuleReports, operand_overlap_when_ordered_outputs_reach_an_input) {
  EXPECT_EQ(findings_of_batch(*this, 1, {0, 1, 2, 3, 4}, {{4, 5, 6, 7, 8}}),
            "operand-overlap Carray");
}

TEST_F(RuleIsSilent, operand_overlap_when_outputs_lie_between_the_inputs) {
  EXPECT_EQ(findings_of_batch(*this, 1, {0, 2, 4, 6, 8}, {{9, 7, 5, 3, 1}}), "");
}

TEST_F(RuleReports, wrapped_pointer_when_an_unsigned_offset_starts_again) {
  EXPECT_EQ(findings_of_batch(*this, 20, {0, giga, 2 * giga, 3 * giga, 0}),
            "wrapped-pointer Aarray");
}

TEST_F(RuleReports, wrapped_pointer_when_an_offset_in_bytes_turns_negative) {
  EXPECT_EQ(findings_of_batch(*this, 5, {0, giga / 4, -giga / 2, -giga / 4, 0}),
            "wrapped-pointer Aarray, dangling-operand Aarray");
}

TEST_F(RuleIsSilent, wrapped_pointer_when_a_batch_repeats_a_buffer_of_that_size) {
  EXPECT_EQ(findings_of_batch(*this, 16, {0, giga, 2 * giga, 3 * giga, 0}), "");
}

TEST_F(FakeGpuTest, allowing_tf32_gets_one_note_from_the_deep_checks) {
  device.has_contents = false;
  settings.check = CheckLevel::deep;
  const Word a = allocate(36), c = allocate(36), factor = to_word(&one);
  const Call gemm{RoutineId::cublasSgemm_v2,
                  {handle, 0, 0, 3, 3, 3, factor, a, 3, a, 3, factor, c, 3}};
  EXPECT_EQ(findings_of(gemm), "");
  set(Setting::math_mode, {RoutineId::cublasSetMathMode, {handle, 3}}, this);
  EXPECT_EQ(findings_of(gemm), "reduced-precision A");
  EXPECT_EQ(severity, Severity::note);
  EXPECT_EQ(findings_of(gemm), "");
}

}  // namespace
}  // namespace shim
