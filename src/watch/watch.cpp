#include "watch/watch.hpp"

#include "base/text.hpp"
#include "watch/model_watcher.hpp"

namespace shim::watch {
namespace {

/// Runs `use(model)` under the lock, if watching is on.
void with_model(auto use) {
  if (is_on()) ModelWatcher::if_made()->with_model(use);
}

[[gnu::noinline]] bool fits_after_a_search(Span span, std::int32_t ordinal, Device& device) {
  std::optional<bool> answer;
  with_model([&](Model& model) {
    const Block* block = model.blocks.find(span.begin);
    if (block == nullptr) return;
    const bool fits = !block->is_freed() && span.end <= block->requested_end();
    // The driver knows nothing of a pool's blocks, and knows best about the rest.
    if (fits ? block->life.device == ordinal && block->life.space != Space::pinned
             : block->life.is_from_pool)
      answer = fits;
  });
  return answer ? *answer : device.all_fit({&span, 1});
}

Operation operation_of(const WatchedCall& call) {
  return {.origin = call.origin,
          .kind = Operation::Kind::call,
          .was_given_no_stream = call.was_given_no_stream};
}

[[gnu::cold, gnu::noinline]] std::vector<Finding>* findings_for(const Conflicts& conflicts) {
  std::unique_ptr<std::vector<Finding>> findings;
  as_a_guest([&] {
    tell_if_stopped();
    if (conflicts.empty() || !is_trustworthy()) return;
    findings = std::make_unique<std::vector<Finding>>();
    for (const Conflict& each : conflicts) findings->push_back(explain(each).finding);
  });
  return findings.release();
}

bool is_backward(const PythonStack& stack) { return stack.module.empty() && stack.is_in_autograd; }

/// Runs `enqueue(model, stream, conflicts)`, which returns the call's graph.
CallOutcome note(const WatchedCall& call, auto enqueue) {
  ModelWatcher& watcher = *ModelWatcher::if_made();
  const StreamRef stream = watcher.resolve(call.stream, call.context);
  CallOutcome outcome;
  Conflicts found;
  watcher.with_model([&](Model& model) {
    outcome.graph = enqueue(model, stream, found);
    if (call.writes_elsewhere) model.note_unknown_writes_of_call();
    if (call.python == nullptr || is_backward(*call.python)) return;
    for (const Word factor : call.factors) {
      if (factor != 0) model.layers.note_forward(model.blocks, factor, *call.python);
    }
    if (call.python->is_in_backward_pass) model.layers.forget(call.result);
  });
  if (!found.empty() || !is_on()) [[unlikely]]
    outcome.findings = findings_for(found);
  return outcome;
}

}  // namespace

Watcher* start(const Listener& listener) { return ModelWatcher::start(listener); }

void tell_of_gaps() {
  tell_if_stopped();
  bool could_race = false;
  with_model([&](Model& model) { could_race = model.order().has_had_several_streams(); });
  if (const std::vector<std::string> gaps = noted_gaps(); could_race && !gaps.empty())
    say("races were not checked " + join(gaps, "; "));
}

[[gnu::hot]] bool all_fit(std::span<const Span> spans, std::int32_t ordinal, Device& device) {
  if (!is_on()) return device.all_fit(spans);
  const Blocks& blocks = ModelWatcher::if_made()->unlocked_blocks();
  for (const Span span : spans) {
    if (!blocks.surely_fits(span, ordinal) && !fits_after_a_search(span, ordinal, device))
      return false;
  }
  return true;
}

std::optional<BlockHistory> block_holding(std::uint64_t address) {
  std::optional<BlockHistory> history;
  with_model([&](Model& model) {
    if (const Block* block = model.blocks.find(address)) {
      const Block::Life& life = block->life;
      history = {block->span(),     block->requested_end(), life.device,
                 life.is_from_pool, life.allocated_at,      life.freed_at};
    }
  });
  return history;
}

bool leaves_a_live_block(Span span) {
  bool leaves = false;
  with_model([&](Model& model) {
    const Block* block = model.blocks.find(span.begin);
    leaves = block != nullptr &&
             (block->is_freed() || block->life.has_pool || span.end > block->requested_end());
  });
  return leaves;
}

std::uint64_t find_truncated(std::uint64_t address) {
  std::uint64_t whole = 0;
  with_model([&](Model& model) { whole = model.blocks.find_truncated(address); });
  return whole;
}

[[gnu::hot]] StackId destruction_of(Stream stream) {
  StackId stack = 0;
  if (is_on() && ModelWatcher::if_made()->unlocked_destroyed_streams().may_contain(stream))
    with_model([&](Model& model) { stack = model.destroyed_streams.destruction_of(stream); });
  return stack;
}

bool has_unordered_write(Span span, Stream stream) {
  if (!is_on()) return false;
  const StreamRef on = ModelWatcher::if_made()->resolve(stream);
  bool has_one = false;
  with_model([&](Model& model) { has_one = model.has_unordered_write(span, on); });
  return has_one;
}

[[gnu::hot]] bool needs_stack_of_call() {
  return !is_on() || ModelWatcher::if_made()->needs_stack_of_call();
}

[[gnu::hot, gnu::flatten]] CallOutcome note_call(const WatchedCall& call) {
  return note(call, [&](Model& model, StreamRef stream, Conflicts& found) {
    return model.enqueue(operation_of(call), stream, call.uses, call.are_shapes_permanent, found);
  });
}

// The wait until the transfer is done is noted before the call has run, which only adds order: it
// is this thread that waits, and it does nothing else meanwhile.
CallOutcome note_transfer(const WatchedCall& call, std::uint64_t to, std::uint64_t from,
                          bool is_synchronous) {
  ModelWatcher& watcher = *ModelWatcher::if_made();
  const Form form = is_synchronous ? Form::synchronous : Form::asynchronous;
  const HostWait wait = wait_of_copy(watcher.space_of(to), watcher.space_of(from), form);
  const CallOutcome outcome = note(call, [&](Model& model, StreamRef stream, Conflicts& found) {
    return model.transfer(operation_of(call), stream, call.uses, wait, form, found);
  });
  const auto source = std::ranges::find(call.uses, Access::read, &MemoryUse::access);
  const auto target = std::ranges::find(call.uses, Access::write, &MemoryUse::access);
  // The deep checks use no plans, so each shape is this call's own operand.
  if (watcher.is_deep() && source != call.uses.end() && target != call.uses.end())
    watcher.remember_copy(*target->shape, *source->shape, call.stream, call.origin.stack);
  return outcome;
}

void note_wait(Stream stream) {
  if (is_on()) ModelWatcher::if_made()->synchronize_stream(stream);
}

void note_wait_for_device() {
  if (is_on()) ModelWatcher::if_made()->synchronize_context(nullptr);
}

StackId with_layer(const PythonStack& stack, std::array<Word, 2> factors) {
  if (!is_backward(stack)) return stack.id;
  ForwardPass forward;
  with_model([&](Model& model) {
    for (const Word factor : factors) {
      if (factor != 0 && forward.stack == nullptr)
        forward = model.layers.find_forward(model.blocks, factor);
    }
  });
  return forward.stack == nullptr ? stack.id : backward_stack(stack.native, forward);
}

std::shared_ptr<GraphScans> scans_of_capture(Stream stream, std::shared_ptr<GraphScans> fresh) {
  if (!is_on()) return nullptr;
  const StreamRef on = ModelWatcher::if_made()->resolve(stream);
  std::shared_ptr<GraphScans> scans;
  with_model([&](Model& model) {
    Graph* graph = model.capture_of(on);
    if (graph != nullptr) scans = graph->scans != nullptr ? graph->scans : graph->scans = fresh;
  });
  return scans;
}

std::optional<Upload> upload_from(std::uint64_t address) {
  std::optional<Upload> upload;
  with_model([&](Model& model) { upload = model.copies.upload_from(model, address); });
  return upload;
}

std::optional<Finding> note_pointer_array(Span array, const CallOrigin& call, Role role) {
  std::optional<Finding> finding;
  with_model([&](Model& model) { finding = model.copies.note_reader(model, {array, call, role}); });
  return finding && is_trustworthy() ? finding : std::nullopt;
}

void note_index(const std::optional<FoundIndex>& index) {
  with_model([&](Model& model) { model.copies.note_index(model, index); });
}

void note_failure(Span info, const LateFinding& finding) {
  with_model([&](Model& model) { model.copies.note_failure(model, info, finding); });
}

void note_use_of_failure() {
  with_model([&](Model& model) { model.copies.note_use_of_failure(); });
}

void report_unread_failure() {
  std::optional<LateFinding> late;
  with_model([&](Model& model) { late = model.copies.unread_failure(model); });
  if (late && is_trustworthy()) ModelWatcher::if_made()->report(*late);
}

[[gnu::hot]] void note_pool_allocation(Span block, std::uint32_t padding, bool may_be_written,
                                       const void* caller) {
  if (!is_on()) return;
  StackId stack = 0;
  const PythonStack* layer = nullptr;
  guarded([&] {
    const ModelWatcher& watcher = *ModelWatcher::if_made();
    stack = watcher.stack_of(caller);
    if (watcher.names_backward_calls()) layer = recomputed_linear();
  });
  with_model([&](Model& model) {
    model.allocate_in_pool(block, padding, may_be_written, stack);
    if (layer != nullptr) model.layers.note_allocation(model.blocks, block.begin, *layer);
  });
}

[[gnu::hot]] void note_pool_free(std::uint64_t address, const void* caller) {
  if (!is_on()) return;
  StackId stack = 0;
  guarded([&] { stack = ModelWatcher::if_made()->stack_of(caller); });
  with_model([&](Model& model) { model.free_in_pool(address, stack); });
}

}  // namespace shim::watch
