#include "sim/card/schedule.hpp"

#include <algorithm>
#include <functional>
#include <queue>

#include "sim/card/links.hpp"
#include "sim/card/paths.hpp"

namespace sfpusim::card {
namespace {

constexpr uint32_t nobody = ~0U;
/// A timeline leaves out pauses shorter than this part of a launch.
constexpr uint64_t span_resolution = 1000;

/// A track goes on until it needs a signal that has no time yet. Only transfers compete with each other, so only they
/// are taken in the order of time.
class Scheduler {
 public:
  Scheduler(Arch arch, const Grid& grid, std::span<const CoreSteps> cores, bool with_spans)
      : grid_(grid), cores_(cores), links_(arch, grid), latency_(card_costs(arch).signal), with_spans_(with_spans) {
    for (size_t core = 0; core < cores.size(); ++core) {
      signals_.emplace_back(cores[core].signals + 1);
      for (size_t track = 0; track < track_names.size(); ++track) {
        if (cores[core].tracks[track].empty()) continue;
        ready_.push_back(runners_.size());
        Runner& runner = runners_.emplace_back();
        runner.steps = cores[core].tracks[track];
        runner.core = core;
        runner.track = track;
      }
    }
  }

  Moment run() {
    do {
      while (!ready_.empty() || !senders_.empty()) {
        if (ready_.empty()) send_earliest();
        const uint32_t next = ready_.back();
        ready_.pop_back();
        go_on(next);
      }
    } while (break_wait());
    return end_;
  }

  [[nodiscard]] const Paths& paths() const { return paths_; }

  void take_spans(std::vector<Span>& spans, uint64_t offset) const {
    for (const Runner& runner : runners_) {
      const size_t first = spans.size();
      for (Span span : runner.spans) {
        span.start += offset;
        span.end += offset;
        const bool joins = spans.size() > first && spans.back().stage == span.stage &&
                           span.start - spans.back().end <= end_.time / span_resolution;
        joins ? void(spans.back().end = span.end) : spans.push_back(span);
      }
    }
  }

 private:
  struct Signal {
    static constexpr uint64_t never = ~uint64_t{0};

    /// Until it is raised, the leg's place holds its first waiter. There are millions of signals.
    Moment raised{never, nobody};

    [[nodiscard]] bool is_raised() const { return raised.time != never; }
    uint64_t& first_waiter() { return raised.leg; }
  };

  struct Runner {
    std::span<const TrackStep> steps;  ///< Those that are left.
    uint16_t core = 0;
    uint8_t track = 0;
    uint32_t next_waiter = nobody;
    Moment now;
    std::vector<Moment> counted;  ///< When each of the NIUs' counters has caught up with this track's transfers.
    std::vector<Span> spans;
  };

  /// The track has been at work from `start` until now.
  void note_span(Runner& runner, uint64_t start, Stage stage) const {
    if (!with_spans_ || start == runner.now.time) return;
    std::vector<Span>& spans = runner.spans;
    if (spans.empty() || spans.back().end != start || spans.back().stage != stage)
      spans.push_back({start, 0, runner.core, runner.track, stage});
    spans.back().end = runner.now.time;
  }

  /// It stops at a step whose work is done, and whoever takes that step off lets it go on.
  void go_on(uint32_t index) {
    Runner& runner = runners_[index];
    for (; !runner.steps.empty(); runner.steps = runner.steps.subspan(1)) {
      const TrackStep& step = runner.steps.front();
      const uint64_t start = runner.now.time;
      __builtin_prefetch(&step + 8);  // Hundreds of tracks are read at once, which a host cannot follow by itself.
      runner.now = paths_.after(runner.now, step.cycles, step.stage);
      if (step.kind == TrackStep::Kind::barrier && step.what < runner.counted.size())
        runner.now.reach(runner.counted[step.what]);
      note_span(runner, start, step.stage);
      switch (step.kind) {
        case TrackStep::Kind::nothing:
        case TrackStep::Kind::barrier: break;
        case TrackStep::Kind::raise: raise(signals_[runner.core][step.what], runner.now, latency_, step.stage); break;
        case TrackStep::Kind::send: {
          const NocRequest& request = cores_[runner.core].transfers[step.what];
          __builtin_prefetch(&request), __builtin_prefetch(&request.linked);
          return senders_.emplace(runner.now.time, index);
        }
        case TrackStep::Kind::await: {
          Signal& signal = signals_[step.core][step.what];
          if (!signal.is_raised()) return void(runner.next_waiter = std::exchange(signal.first_waiter(), index));
          runner.now.reach(signal.raised);
        }
      }
    }
    end_.reach(runner.now);
  }

  void resume(uint32_t index) {
    runners_[index].steps = runners_[index].steps.subspan(1);
    ready_.push_back(index);
  }

  [[gnu::always_inline]] void raise(Signal& signal, Moment when, uint64_t delay, Stage stage) {
    const uint32_t first = signal.is_raised() ? nobody : signal.first_waiter();
    const Moment seen = signal.raised = paths_.after(when, delay, stage);
    __builtin_prefetch(&signal + 16);
    for (uint32_t index = first; index != nobody; index = runners_[index].next_waiter) {
      runners_[index].now.reach(seen);
      resume(index);
    }
  }

  void send_earliest() {
    const uint32_t index = senders_.top().second;
    senders_.pop();
    Runner& runner = runners_[index];
    const TrackStep& step = runner.steps.front();
    const NocRequest& request = cores_[runner.core].transfers[step.what];
    const Links::Delays delays = links_.send(grid_.cores[runner.core].node.at, request, runner.now.time);
    const Moment answered = paths_.after(runner.now, delays.answered, step.stage);

    runner.counted.resize(128);
    const auto counter = [&](uint32_t which) -> Moment& { return runner.counted[64 * request.noc + which]; };
    if (request.acknowledged) {
      counter(Niu::counter_of_answers(request)).reach(answered);
      counter(Niu::first_outstanding + request.transaction).reach(answered);
    }
    if (request.kind == NocRequest::Kind::write)
      counter(Niu::writes_sent + (request.acknowledged ? 0 : 1))
          .reach(paths_.after(runner.now, delays.left, step.stage));
    if (request.arrival != 0) raise(signals_[runner.core][request.arrival], runner.now, delays.arrived, step.stage);
    resume(index);
  }

  /// A thread's wait holds back only some of its instructions, and a kernel may end with one that is never met.
  bool break_wait() {
    const auto stuck = std::ranges::find_if(runners_, [](const Runner& runner) { return !runner.steps.empty(); });
    if (stuck == runners_.end()) return false;
    raise(signals_[stuck->steps.front().core][stuck->steps.front().what], {}, 0, Stage::reading);
    return true;
  }

  using Sender = std::pair<uint64_t, uint32_t>;

  const Grid& grid_;
  std::span<const CoreSteps> cores_;
  Links links_;
  uint64_t latency_;
  bool with_spans_;
  std::vector<std::vector<Signal>> signals_;
  std::vector<Runner> runners_;
  std::vector<uint32_t> ready_;
  std::priority_queue<Sender, std::vector<Sender>, std::greater<>> senders_;
  Paths paths_;
  Moment end_;
};

}  // namespace

Stage CardTiming::bound() const { return static_cast<Stage>(std::ranges::max_element(by_stage) - by_stage.begin()); }

void add_launch(CardTiming& timing, Arch arch, const Grid& grid, std::span<const CoreSteps> cores, bool with_spans) {
  Scheduler scheduler(arch, grid, cores, with_spans);
  const Moment end = scheduler.run();
  if (end.time == 0) return;
  scheduler.take_spans(timing.spans, timing.cycles);
  timing.cycles += end.time;
  scheduler.paths().add_by_stage(end, timing.by_stage);
  ++timing.launches;
}

}  // namespace sfpusim::card
