// Writes this process's trace.
#pragma once

#include "api/plan.hpp"
#include "base/lazy.hpp"
#include "base/options.hpp"
#include "base/quick_clock.hpp"
#include "check/inspection.hpp"
#include "shim/capture.hpp"
#include "shim/gpu_timer.hpp"
#include "shim/surroundings.hpp"

namespace shim {

class Tracer {
 public:
  /// What a thread records with. One that ends leaves it to the next.
  struct Track {
    Track(trace::File& file, std::uint32_t number) : lane(file, trace::BlockKind::calls, number) {}

    QuickClock clock;
    bool in_call = false;
    Track* inner = nullptr;  // for calls that a callback makes during this one's
    trace::Lane lane;
    GpuTimer timer;
    Capture::Shot shot;
  };

  /// A call whose beginning is in the trace.
  struct Flight {
    Track* track = nullptr;  // null if it is not
    std::int64_t start = 0;
    std::size_t findings = 0;  // that are in the trace
    bool is_timed = false, is_captured = false;
  };

  /// The file is made on first use. A forked child starts with none.
  static Tracer& get() { return instance_.get(); }
  static Tracer* if_made() { return instance_.if_made(); }

  static void set_paused(bool paused) { switched_ = paused ? Switch::off : Switch::on; }
  static bool is_paused() { return switched_.load(std::memory_order_relaxed) == Switch::off; }

  /// Unless the program has started a region already.
  static void start_paused() {
    Switch untouched = Switch::untouched;
    switched_.compare_exchange_strong(untouched, Switch::off);
  }

  Tracer();

  void begin(Flight& flight, const Inspection& inspection, Backend& backend,
             const HostValues& inputs, bool refused);

  /// Straight after the call. It gives the time to pass to end().
  static std::int64_t land(Flight& flight) {
    const std::int64_t time = flight.track->clock.now();
    if (flight.is_timed) flight.track->timer.stop();
    return time;
  }
  void end(Flight& flight, const Inspection& inspection, const HostValues& outputs,
           std::int64_t time);

  /// Where this thread keeps its track, which is null until it has traced a call.
  static Track* const* place_of_own_track() { return &thread_track_; }

  /// The short form of begin(), for a call with nothing to add but these scalars. False, with
  /// nothing written, unless the track has just had a call from the same site. They are in
  /// tracer_again.hpp.
  static inline bool begin_again(Track& track, RoutineId routine, const Call& call,
                                 const void* caller, HandleState* handle, const ThreadState& thread,
                                 PlainScalars scalars);
  static inline void end_again(Track& track, const Call& call);

  /// Adds those that the trace lacks.
  static void add_findings(Flight& flight, const Inspection& inspection);

  void mark(const char* label);

  /// Writes those that are ready, of every thread.
  static void collect_gpu_times();

  /// As the process exits. Later calls are still recorded.
  void close();

 private:
  enum class Switch : std::uint8_t { untouched, on, off };

  static void end_with_outputs(Track& track, const Call& call, std::int64_t time);
  Track& own_track();
  Track& take_track();
  static void release(void* track);
  static void start_afresh_in_child();
  bool start_timer(Track& track, const Inspection& inspection, trace::Circumstances& circumstances);
  bool capture_inputs(Track& track, const Inspection& inspection,
                      trace::Circumstances& circumstances);
  void collect_gpu_times_of(const Context& context);

  static inline constinit Lazy<Tracer> instance_;
  static inline thread_local constinit Track* thread_track_ = nullptr;
  static inline std::atomic<Switch> switched_ = Switch::untouched;

  const Options& options_ = options();
  trace::File file_;
  trace::CatalogWriter catalog_{file_};
  Surroundings surroundings_{catalog_};
  std::optional<Capture> capture_;
  std::atomic<Device*> timed_device_ = nullptr;
  // Under the ColdLock
  std::deque<Track> tracks_;
  std::vector<Track*> idle_tracks_;
};

}  // namespace shim
