#include "shim/tracer.hpp"

#include <pthread.h>

#include <cstdlib>
#include <utility>

#include "api/lt_matmul.hpp"
#include "base/line_writer.hpp"
#include "base/peek.hpp"
#include "base/text.hpp"
#include "shim/lt_attributes.hpp"
#include "shim/tracer_again.hpp"

namespace shim {
namespace {

constexpr std::size_t longest_label = 1024;

// These are set once, under the ColdLock, and a forked child keeps them.
pthread_key_t thread_end;
bool has_handlers = false;

trace::Circumstances circumstances_of(const Inspection& inspection, bool refused) {
  const Call& call = inspection.call;
  trace::Circumstances of =
      plain_circumstances(call.routine->id, call, inspection.caller, inspection.handle,
                          inspection.thread, inspection.number);
  of.flags = refused ? trace::Circumstances::refused : 0;
  if (call.shape->api == Api::legacy) of.stream = to_word(inspection.stream());
  if (inspection.handle != nullptr && call.shape->api == Api::v2) {
    of.pointer_mode = static_cast<Word>(inspection.pointer_mode());
  } else if (inspection.device != nullptr && has_operands(call.family())) {
    of.device = inspection.device->ordinal();
  }
  return of;
}

/// A reproducer needs these to make the same mistake.
void add_placements(trace::Lane& lane, const Inspection& inspection) {
  const Call& call = inspection.call;
  const auto add = [&](std::size_t position, Word address) {
    const std::optional<Allocation> found =
        inspection.device == nullptr ? std::nullopt : inspection.device->locate(address);
    if (!found || address == 0) return;
    lane.add(trace::Placement{
        static_cast<std::uint8_t>(position), static_cast<std::int32_t>(found->space), found->begin,
        found->size, found->space == Space::unknown && is_readable(to_pointer(address), 1)});
  };
  for_each_position(call.shape->pointers, [&](std::size_t at) {
    const Param& param = call.shape->all[at];
    if (param.kind >= Kind::scalar || param.role == Role::workspace) add(at, call.args[at]);
  });
  if (call.lt != nullptr) add(trace::bias_position, call.lt->bias);
}

void add_contents(Tracer::Track& track) {
  for (const trace::Contents& contents : track.shot.notes) track.lane.add(contents);
  track.shot.notes.clear();
}

}  // namespace

Tracer::Tracer() : file_(options_.trace, trace::current_origin(), options_.trace_limit) {
  if (options_.capture != CaptureChoice::off) capture_.emplace(options_, file_);
  if (std::exchange(has_handlers, true)) return;
  pthread_key_create(&thread_end, release);
  pthread_atfork(nullptr, nullptr, start_afresh_in_child);
}

void Tracer::start_afresh_in_child() {
  if (Tracer* parents = instance_.forget()) parents->file_.abandon();
  thread_track_ = nullptr;
  pthread_setspecific(thread_end, nullptr);
}

Tracer::Track& Tracer::take_track() {
  const ColdLock lock;
  if (idle_tracks_.empty()) {
    idle_tracks_.reserve(tracks_.size() + 1);  // so that a release cannot fail
    return tracks_.emplace_back(file_, tracks_.size() + 1);
  }
  Track* track = idle_tracks_.back();
  idle_tracks_.pop_back();
  return *track;
}

void Tracer::release(void* track) {
  thread_track_ = nullptr;
  // A thread that was cancelled in a call leaves that call in flight.
  for (auto* each = static_cast<Track*>(track); each != nullptr; each = each->inner)
    each->in_call = false;
  const ColdLock lock;
  get().idle_tracks_.push_back(static_cast<Track*>(track));
}

inline Tracer::Track& Tracer::own_track() {
  Track* track = thread_track_;
  if (track == nullptr) [[unlikely]] {
    track = thread_track_ = &take_track();
    pthread_setspecific(thread_end, track);
  }
  for (; track->in_call; track = track->inner) {
    if (track->inner == nullptr) track->inner = &take_track();
  }
  return *track;
}

bool Tracer::start_timer(Track& track, const Inspection& inspection,
                         trace::Circumstances& circumstances) {
  const Call& call = inspection.call;
  if (inspection.device == nullptr || !has_operands(call.family()) || call.shape->api == Api::xt)
    return false;
  if (inspection.is_capturing()) {
    circumstances.flags |= trace::Circumstances::in_graph;
    return false;
  }
  const DriverApi* api = inspection.device->is_emulated() ? nullptr : DriverApi::if_loaded();
  if (api == nullptr || (circumstances.flags & trace::Circumstances::refused) != 0) return false;
  // The CUDA runtime has added its exit handler by now, so this one runs while the context lives.
  if (timed_device_ == nullptr && timed_device_.exchange(inspection.device) == nullptr)
    std::atexit(collect_gpu_times);
  return track.timer.start(*api, inspection.device->context(), inspection.stream());
}

bool Tracer::capture_inputs(Track& track, const Inspection& inspection,
                            trace::Circumstances& circumstances) {
  if (!capture_->wants(*inspection.call.routine)) return false;
  if (inspection.is_capturing()) {
    circumstances.flags |= trace::Circumstances::in_graph;
    return false;
  }
  guarded([&] {
    if (capture_->before(inspection, track.shot))
      circumstances.flags |= trace::Circumstances::has_all_inputs;
  });
  return true;
}

void Tracer::begin(Flight& flight, const Inspection& inspection, Backend& backend,
                   const HostValues& inputs, bool refused) {
  const Call& call = inspection.call;
  Track& track = own_track();
  trace::Circumstances circumstances = circumstances_of(inspection, refused);
  if (track.lane.slot_of(circumstances) == trace::Lane::no_slot &&
      catalog_.introduce(*call.routine, inspection.caller))
    surroundings_.note_library(backend, *call.routine);
  if (inspection.device != nullptr)
    surroundings_.note_gpu(*inspection.device, circumstances.device);
  if (capture_) flight.is_captured = capture_inputs(track, inspection, circumstances);
  const std::vector<trace::LtAttribute> attributes =
      call.lt != nullptr ? further_attributes(call, backend.lt_getters().matmul)
                         : std::vector<trace::LtAttribute>();
  if (file_.has_failed() || !track.lane.make_room_for_call(call.arguments(), inputs))
    return file_.lose_call();
  if (options_.gpu_time) flight.is_timed = start_timer(track, inspection, circumstances);

  flight.start = track.clock.now();
  track.lane.begin_call(circumstances, call.arguments(), inputs, flight.start);
  flight.track = &track;
  track.in_call = true;
  for (const trace::LtAttribute& attribute : attributes) track.lane.add(attribute);
  if (flight.is_captured) add_contents(track);
  if (!inspection.findings.empty()) add_findings(flight, inspection);
}

void Tracer::end(Flight& flight, const Inspection& inspection, const HostValues& outputs,
                 std::int64_t time) {
  Track& track = *flight.track;
  track.in_call = false;
  track.lane.end_call(inspection.call, outputs.words(), time);
  if (flight.is_timed) track.timer.deliver_to(track.lane.add_gpu_time(), flight.start);
  if (flight.is_captured) {
    capture_->after(inspection, track.shot);
    add_contents(track);
  }
}

[[gnu::hot]] void Tracer::end_with_outputs(Track& track, const Call& call, std::int64_t time) {
  HostValues outputs;
  outputs.read_outputs(call, {});
  track.lane.end_call(call, outputs.words(), time);
}

void Tracer::add_findings(Flight& flight, const Inspection& inspection) {
  trace::Lane& lane = flight.track->lane;
  if (flight.findings == 0) add_placements(lane, inspection);
  for (const Finding& finding : std::span(inspection.findings).subspan(flight.findings)) {
    const Rule& broken = rule(finding.rule);
    if (finding.is_suppressed) continue;
    lane.add(trace::FindingNote{std::string(name_of(broken.severity)), std::string(broken.id),
                                finding.argument, finding.message, finding.hint});
  }
  flight.findings = inspection.findings.size();
}

void Tracer::collect_gpu_times() {
  Tracer* tracer = if_made();
  if (Device* device = tracer == nullptr ? nullptr : tracer->timed_device_.load())
    guarded([&] { tracer->collect_gpu_times_of(device->context()); });
}

void Tracer::collect_gpu_times_of(const Context& context) {
  for (std::size_t i = 0;; ++i) {
    Track* track = nullptr;
    {
      const ColdLock lock;  // not while collecting, which takes it after the timer's own
      if (i == tracks_.size()) return;
      track = &tracks_[i];
    }
    track->timer.collect(context);
  }
}

void Tracer::mark(const char* label) {
  Track& track = own_track();
  track.lane.add(trace::Mark{track.clock.now(), this_thread().number,
                             std::string(peek_text(label, longest_label))});
}

void Tracer::close() {
  {
    const ColdLock lock;
    for (Track* track : idle_tracks_) track->lane.seal();
  }
  if (thread_track_ != nullptr) thread_track_->lane.seal();
  catalog_.seal();
  file_.set_flag(trace::FileHeader::exited);
  if (const std::uint64_t lost = file_.lost_calls())
    say(format("{} calls were lost from the trace", lost));
}

}  // namespace shim
