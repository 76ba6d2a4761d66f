#include "sim/card/card.hpp"

#include <algorithm>

#include "base/simd.hpp"

namespace sfpusim::card {
namespace {

constexpr int most_rounds = 256;
constexpr size_t cores_abreast = 12;

}  // namespace

Card::Card(const CardSettings& settings)
    : journal(settings.kernel_cache),
      blocks_(settings.board.arch, settings.ignore_hazards),
      code_(settings.threads),
      noc_(settings.board, blocks_),
      watchdog_(noc_, journal),
      crew_(settings.threads),
      keeps_spans_(settings.keeps_spans) {
  simd_target();
  if (!settings.counts_cycles) return;
  timing_.emplace();
  for (const std::unique_ptr<Core>& core : noc_.cores) {
    if (!core->is_ethernet()) core->count_cycles(), steps_.emplace_back();
  }
}

void Card::read(uint64_t address, std::span<uint8_t> to) {
  loading_ = {};
  if (to.empty()) return;
  try {
    const Route route = noc_.pcie.route(address, to.size());
    if (!route.registers.empty()) return void(std::ranges::copy(route.registers, to.begin()));
    const Node& node = noc_.grid.find(route.noc, route.node);
    noc_.read(node, route.address, to);
    if (node.kind != Node::Kind::worker) return;
    watchdog_.host_read(*noc_.cores[node.index], route.address, to.size());
    // The host starts the cores of a launch one by one, and only then asks whether they are done.
    if (timing_ && noc_.cores[node.index]->rests_on(route.address, to.size())) end_launch();
  } catch (const Error& error) {
    std::ranges::fill(to, 0xff);
    journal.add_error(fmt::format("a read by the host: {}", error.what()));
  }
}

void Card::write(uint64_t address, std::span<const uint8_t> from) {
  loading_ = {};
  if (from.empty()) return;
  try {
    const Route route = noc_.pcie.route(address, from.size());
    if (!route.registers.empty()) return void(std::ranges::copy(from, route.registers.begin()));
    watchdog_.host_wrote();
    if (!route.multicast) {
      const Node& node = noc_.grid.find(route.noc, route.node);
      noc_.write(node, route.address, from, true);
      if (node.kind == Node::Kind::worker && route.address < smallest_window)
        loading_ = {address - route.address, noc_.cores[node.index]->l1().first(smallest_window)};
      return;
    }
    for (const uint32_t worker : noc_.grid.workers_between(route.noc, route.start, route.node)) {
      noc_.write(noc_.grid.cores[worker].node, route.address, from, true);
    }
  } catch (const Error& error) {
    journal.add_error(fmt::format("a write by the host: {}", error.what()));
  }
}

void Card::advance() {
  loading_ = {};
  if (noc_.is_quiet()) return watchdog_.still_quiet();
  for (int round = 0; round < most_rounds && !noc_.is_quiet(); ++round) run_round();
  if (noc_.is_quiet()) watchdog_.fell_quiet();
}

void Card::end_launch() {
  const auto is_busy = [&] { return std::ranges::any_of(noc_.cores, &Core::is_at_work); };
  if (!timing_ || !has_run_ || is_busy()) return;
  if (!noc_.is_quiet()) advance();  // A core may have been told to start, and have had no turn since.
  if (is_busy()) return;
  has_run_ = false;
  for (size_t core = 0; core < steps_.size(); ++core) noc_.cores[core]->meter->take(steps_[core]);
  add_launch(*timing_, noc_.cores[0]->arch, noc_.grid, steps_, keeps_spans_);
}

std::optional<CardTiming> Card::take_timing() {
  end_launch();
  return timing_ ? std::exchange(timing_, CardTiming{}) : std::nullopt;
}

void Card::begin_turns(std::span<const uint32_t> awake) {
  std::vector<Core*> starting;
  for (const uint32_t index : awake) {
    Core& core = *noc_.cores[index];
    if (core.is_resting()) starting.push_back(&core);
    core.begin_turn();
  }
  const size_t groups = (starting.size() + cores_abreast - 1) / cores_abreast;
  crew_.share(groups, [&](size_t member, size_t i) {
    const auto first_of = [&](size_t group) { return starting.data() + starting.size() * group / groups; };
    Core::run_abreast({first_of(i), first_of(i + 1)}, code_[member].decoded, code_[member].translator.get());
  });
}

void Card::run_round() {
  has_run_ = true;
  const std::vector<uint32_t> awake = noc_.take_awake();
  begin_turns(awake);
  crew_.share(awake.size(), [&](size_t member, size_t i) {
    noc_.cores[awake[i]]->run(code_[member].decoded, code_[member].translator.get());
  });
  for (const uint32_t index : awake) {
    Core& core = *noc_.cores[index];
    if (core.wants_turn()) noc_.wake(index);
    for (const Notice& warning : std::exchange(core.warnings, {})) journal.add_warning(core, warning);
    noc_.deliver(core);
    for (const Notice& fault : std::exchange(core.faults, {})) watchdog_.fault(core, fault);
  }
  if (replay_) replay_->gather();
}

}  // namespace sfpusim::card
