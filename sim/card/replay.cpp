#include "sim/card/replay.hpp"

#include <cstring>
#include <utility>

#include "base/bit_field.hpp"

namespace sfpusim::card {
namespace {

/// Under a minute's worth. It is the product of two 1024 x 1024 matrices at HiFi4.
constexpr uint64_t most_matrix_instructions = 1 << 21;
/// A source line takes long to find, so a site must be clearly worse than the last to replace it.
constexpr double clearly = 1.5;
constexpr size_t most_vector_sites = 16;
/// A site that changed only NaNs and infinities is named if there is no other.
constexpr double only_special = 1e-200;

uint64_t cell_place(const Node& node, uint64_t address) {
  return tensix::shadow::CellMemory::place_of(static_cast<uint32_t>(node.kind) << 10 | node.index,
                                              address % (1ULL << 36));
}

uint32_t running_instruction(Port& port) {
  uint32_t word = 0;
  std::memcpy(&word, port.code_at(port.hart.pc).at(port.hart.pc), sizeof word);
  return word;
}

/// Every MOP and every push of a word goes through one of two headers, whose lines say nothing of the stage.
std::string source_of(KernelLine line, uint32_t pc) {
  if (line.innermost.line == 0) return "";
  std::vector<riscv::SourceLine> callers = line.innermost.callers;
  const auto only_pushes = [](const std::string& file) {
    return file.ends_with("/ckernel.h") || file.ends_with("/ckernel_template.h");
  };
  for (; only_pushes(line.innermost.file) && !callers.empty(); callers.pop_back()) line.innermost = callers.back();
  return describe(line, pc);
}

}  // namespace

Replay::Replay(Noc& noc, KernelSources& sources) : noc_(noc), sources_(sources), origins_(noc.cores.size()) {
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
  if (label_ || (!reads && request.kind != NocRequest::Kind::write)) return;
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

void Replay::was_read(const Node& node, uint64_t address, std::span<uint8_t> bytes) {
  if (label_) memory_.label(cell_place(node, address), bytes, *label_, numbered);
}

riscv::Access Replay::load(const Core& core, Port& port, uint32_t address, uint32_t size, uint32_t& value) {
  value = 0;
  std::memcpy(&value, &core.l1()[address], size);
  origins_[core.place.node.index][port.processor][bit_field(running_instruction(port), 11, 7)] = {address, size, value};
  return riscv::Access::passive;
}

riscv::Access Replay::store(const Core& core, Port& port, uint32_t address, uint32_t size, uint32_t value) {
  const Origin& from = origins_[core.place.node.index][port.processor][bit_field(running_instruction(port), 24, 20)];
  if (!label_ && size <= from.size && std::memcmp(&from.value, &value, size) == 0)
    memory_.copy_piece(cell_place(core.place.node, from.address), cell_place(core.place.node, address), 8 * size);
  const bool changes = std::memcmp(&core.l1()[address], &value, size) != 0;
  std::memcpy(&core.l1()[address], &value, size);
  return changes ? riscv::Access::active : riscv::Access::passive;
}

void Replay::gather() {
  for (size_t i = 0; i < shadows_.size(); ++i) {
    const tensix::shadow::Findings found = std::exchange(shadows_[i]->findings, {});
    const auto line_of = [&](const tensix::shadow::Site& site) {
      const auto processor = static_cast<Processor>(trisc0 + site.thread);
      return sources_.find(noc_.cores[i]->kernel_of(processor), processor, site.pc);
    };
    const auto consider = [&](Worst& so_far, const tensix::shadow::Site& site, const tensix::shadow::Tally& tally) {
      const double coarseness = tally.errors > 0 ? tally.errors / tally.values : only_special;
      if (coarseness > clearly * so_far.coarseness) so_far = {coarseness, source_of(line_of(site), site.pc)};
    };
    for (const auto& [site, tally] : found.sites) {
      consider(worst[site.stage], site, tally);
      if (site.stage != tensix::shadow::all_off || vector_pcs_.size() >= most_vector_sites) continue;
      if (!vector_pcs_.insert(site.pc).second) continue;
      if (const KernelLine line = line_of(site); line.innermost.line != 0)
        vector_code.try_emplace(line.innermost.file, source_of(line, site.pc));
    }
    for (size_t kind = 0; kind < excursions.size(); ++kind) {
      for (const auto& [site, tally] : found.excursions[kind]) consider(excursions[kind], site, tally);
    }
    narrow_vector_dst |= found.narrow_vector_dst;
    matrix_instructions += found.matrix_instructions;
    if (problem.empty()) problem = found.problem;
  }
  if (problem.empty() && matrix_instructions > most_matrix_instructions)
    problem = fmt::format("it is too large to replay, with over {} matrix instructions", most_matrix_instructions);
  if (problem.empty()) return;
  for (const std::unique_ptr<Core>& core : noc_.cores) core->attach(nullptr);
}

}  // namespace sfpusim::card
