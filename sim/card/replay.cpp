#include "sim/card/replay.hpp"

#include <utility>

namespace sfpusim::card {
namespace {

/// Some seconds' worth. It is the product of two 512 x 512 matrices at HiFi4.
constexpr uint64_t most_matrix_instructions = 1 << 18;
/// A source line takes long to find, so a site must be clearly worse than the last to replace it.
constexpr double clearly = 1.5;

uint64_t cell_place(const Node& node, uint64_t address) {
  return tensix::shadow::CellMemory::place_of(static_cast<uint32_t>(node.kind) << 10 | node.index,
                                              address % (1ULL << 36));
}

}  // namespace

Replay::Replay(Noc& noc, KernelSources& sources) : noc_(noc), sources_(sources) {
  for (const std::unique_ptr<Core>& core : noc_.cores) {
    shadows_.push_back(std::make_unique<tensix::shadow::Shadow>(memory_, cell_place(core->place.node, 0)));
    core->attach(shadows_.back().get());
  }
  noc_.replay = this;
}

Replay::~Replay() {
  for (const std::unique_ptr<Core>& core : noc_.cores) core->attach(nullptr);
  noc_.replay = nullptr;
}

void Replay::label(uint32_t bit) {
  label_ = bit % 64;
  numbered.clear();
}

// The cells go at once. Kernels send only what is ready, and only to buffers that are free.
void Replay::sent(const Core& sender, const NocRequest& request) {
  const bool reads = request.kind == NocRequest::Kind::read;
  if (!reads && request.kind != NocRequest::Kind::write) return;
  const auto copy = [&](const Node& node) {
    const uint64_t here = cell_place(sender.place.node, request.local);
    const uint64_t there = cell_place(node, request.remote);
    memory_.copy(reads ? there : here, reads ? here : there, uint64_t{request.size} * 8);
  };
  if (!request.multicast) return copy(noc_.grid.find(request.noc, request.node));
  for (const uint32_t worker : noc_.grid.workers_between(request.noc, request.start, request.node)) {
    if (request.includes_sender || worker != sender.place.node.index) copy(noc_.grid.cores[worker].node);
  }
}

void Replay::host_read(const Node& node, uint64_t address, std::span<uint8_t> bytes) {
  if (label_) memory_.label(cell_place(node, address), bytes, *label_, numbered);
}

void Replay::gather() {
  for (size_t i = 0; i < shadows_.size(); ++i) {
    const tensix::shadow::Findings found = std::exchange(shadows_[i]->findings, {});
    const auto consider = [&](Worst& so_far, const tensix::shadow::Site& site, const tensix::shadow::Tally& tally) {
      const double coarseness = tally.errors / tally.values;
      if (coarseness <= clearly * so_far.coarseness) return;
      const auto processor = static_cast<Processor>(trisc0 + site.thread);
      const KernelLine line = sources_.find(noc_.cores[i]->kernel_of(processor), processor, site.pc);
      so_far = {coarseness, line.innermost.line == 0 ? "" : describe(line, site.pc)};
    };
    for (const auto& [site, tally] : found.sites) consider(worst[site.stage], site, tally);
    for (const auto& [site, tally] : found.overflows) consider(overflow, site, tally);
    narrow_vector_dst |= found.narrow_vector_dst;
    matrix_instructions_ += found.matrix_instructions;
    if (problem.empty()) problem = found.problem;
  }
  if (problem.empty() && matrix_instructions_ > most_matrix_instructions) problem = "it is too large to replay";
  if (problem.empty()) return;
  for (const std::unique_ptr<Core>& core : noc_.cores) core->attach(nullptr);
}

}  // namespace sfpusim::card
