#include "sim/card/watchdog.hpp"

#include <algorithm>

#include "base/wording.hpp"

namespace sfpusim::card {
namespace {

/// The host may be about to write what a kernel waits for, from another thread.
constexpr uint32_t patience_in_polls = 1000;
constexpr std::chrono::seconds patience{2};

constexpr size_t most_waits_shown = 12;

}  // namespace

std::vector<Core*> Watchdog::at_work(bool launched_by_host) const {
  std::vector<Core*> found;
  for (const auto& core : noc_.cores) {
    if (core->launched_by_host() == launched_by_host && core->is_at_work()) found.push_back(core.get());
  }
  return found;
}

void Watchdog::host_read(const Core& core, uint64_t address, size_t size) {
  if (!noc_.is_quiet() || !core.launched_by_host() || !core.is_at_work() || !core.rests_on(address, size)) return;
  if (++polls_ < patience_in_polls || dispatched_work_) return;
  const std::vector<Core*> cores = at_work(true);
  report_deadlock(cores);
  abandon(cores);
}

void Watchdog::fault(const Core& core, const Notice& notice) {
  if (faulted_ != nullptr) return;
  faulted_ = &core;
  journal_.add_error(fmt::format("{}, {}: {}", core.name(), journal_.place_of(core, notice), notice.message));
}

void Watchdog::fell_quiet() {
  quiet_since_.reset();
  if (const Core* faulted = std::exchange(faulted_, nullptr)) return abandon(at_work(faulted->launched_by_host()));
  dispatched_work_ = !at_work(false).empty();
}

void Watchdog::check_dispatched_work() {
  const auto now = std::chrono::steady_clock::now();
  if (!quiet_since_) quiet_since_ = now, polls_ = 0;
  if (++polls_ < patience_in_polls || now - *quiet_since_ < patience) return;
  const std::vector<Core*> cores = at_work(false);
  report_deadlock(cores);
  abandon(cores);
}

void Watchdog::report_deadlock(const std::vector<Core*>& cores) {
  struct Group {
    std::string wait;
    const Core* first;
    size_t others = 0;
  };
  std::vector<Group> groups;
  for (Core* core : cores) {
    for (const Notice& notice : core->waits()) {
      std::string wait = fmt::format("{} waits for {}", journal_.place_of(*core, notice), notice.message);
      const auto same = std::ranges::find(groups, wait, &Group::wait);
      same == groups.end() ? groups.push_back({std::move(wait), core}) : void(++same->others);
    }
  }
  std::string text = "deadlock: no core can go on";
  for (const auto& [wait, first, others] : std::span(groups).first(std::min(groups.size(), most_waits_shown))) {
    text += fmt::format("\n  {}, {}{}", first->name(), wait,
                        others == 0 ? "" : fmt::format(" (and on {})", counted(others, "other core")));
  }
  if (groups.size() > most_waits_shown)
    text += fmt::format("\n  and {}", counted(groups.size() - most_waits_shown, "other wait"));
  journal_.add_error(text);
}

void Watchdog::abandon(const std::vector<Core*>& cores) {
  host_wrote();
  dispatched_work_ = false;
  for (Core* core : cores) {
    core->abandon_kernels();
    noc_.wake(core->place.node.index);
  }
}

}  // namespace sfpusim::card
