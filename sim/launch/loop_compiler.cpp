// A core's life as one graph: init, the first tile, and then a loop whose body is any later tile.
#include <algorithm>
#include <map>

#include "base/error.hpp"
#include "sim/launch/schedule.hpp"
#include "sim/tensix/sfpu/dataflow/emit.hpp"
#include "sim/tensix/sfpu/dataflow/places.hpp"
#include "sim/tensix/sfpu/instructions/flatten.hpp"
#include "sim/tensix/sfpu/instructions/tile_dst.hpp"
#include "sim/tensix/sfpu/pipeline/pipeline.hpp"

namespace sfpusim {
namespace launch {
namespace {

using namespace sfpu;

bool seeds_or_takes_arguments(const Step& step) { return step.kind == Step::Kind::seed || step.argument >= 0; }

/// Fixes where arguments and Dst go.
Code blank_code(const Workload& workload) {
  int arguments = 0;
  int tiles = workload.dst_tiles;
  const auto survey = [&](const Program& program) {
    if (program.arch != workload.arch) {
      fail(ErrorKind::input, "a kernel built for {} cannot run on {}", name(program.arch), name(workload.arch));
    }
    for (const auto* steps : {&program.init, &program.tile}) {
      for (const Step& step : *steps) arguments = std::max(arguments, step.argument + 1);
    }
  };
  for (const auto& program : workload.after) survey(*program);
  for (const Pass& pass : workload.passes) {
    survey(*pass.program);
    tiles = std::max(tiles, pass.dst_tile + 1);
  }
  if (workload.arch == Arch::grayskull && workload.dst_format != DstFormat::bf16) {
    fail(ErrorKind::unsupported, "grayskull's vector unit is modelled with a bf16 Dst only, not {}",
         name(workload.dst_format));
  }

  Code code{.arch = workload.arch};
  code.first_dst_slot = first_argument_slot + arguments;
  code.dst_slots = tiles * dst_tile_rows * dst_columns / chip(workload.arch).lanes;
  if (workload.dst_format == DstFormat::bf16) {
    code.dst_mask = workload.wide_stores ? ~0U : bf16_mask;
  } else if (!is_32_bit(workload.dst_format)) {
    code.dst_mask = 0xffff;
  }
  return code;
}

class LoopCompiler {
 public:
  explicit LoopCompiler(const Workload& workload)
      : workload_(workload),
        code_(blank_code(workload)),
        flow_(workload.arch, workload.optimise),
        dst_(flow_, findings_, code_, workload.dst_format),
        machine_({workload.arch, workload.interlocked, !workload.optimise, workload.unset_registers}, flow_, findings_,
                 dst_, code_.notes),
        timelines_(workload.passes.size()) {
    layout_.first_carried_slot = layout_.slots = code_.first_dst_slot + code_.dst_slots;
  }

  Schedule schedule() {
    run_earlier_programs();
    run_inits();
    const std::vector<Word> before = flattened(machine_.registers);
    run_tile();
    findings_.mode = Findings::Mode::only_new;
    run_loop(before);

    Pruned pruned = prune(flow_, layout_, true);
    for (const auto& [read, in_every_lane] : pruned.unset_reads) findings_.confirm(read, in_every_lane);
    const uint32_t vectors = dst_.vectors_per_tile();
    const bool pointwise = code_.why_not_repeatable.empty() && is_pointwise(pruned, layout_, code_, vectors);
    if (!workload_.optimise) {
      pruned = prune(flow_, layout_, false);
      place_notes(pruned, layout_, code_, vectors);
    }
    emit(pruned, layout_, code_);
    return {findings_.diagnostics(), std::move(timelines_), pointwise, std::make_shared<Code>(std::move(code_))};
  }

 private:
  void run_earlier_programs() {
    findings_.mode = Findings::Mode::ignore;
    const Registers reset = machine_.registers;
    for (const auto& program : workload_.after) {
      Frontend frontend;
      dst_.begin_tile(true);
      run_stream(machine_, frontend, *program, program->init, 0);
      run_stream(machine_, frontend, *program, program->tile, 0);
    }
    const auto disown = [&](Word& word, Word at_reset) {
      if (word != at_reset) word = flow_.inherited(word);
    };
    for (size_t i = 0; i < reset.lreg.size(); ++i) disown(machine_.registers.lreg[i], reset.lreg[i]);
    disown(machine_.registers.last_rotated, reset.last_rotated);
    machine_.disown_macro_config();
    findings_.mode = Findings::Mode::count;
  }

  // Kernels that share a launch would overwrite each other's constants, so tt-metal runs each one's init before each of
  // its tiles. A seed or a core's arguments start something that must run on, so such an init runs only once.
  [[nodiscard]] bool inits_every_tile(const Program& program) const {
    const auto other_init = [&](const Pass& pass) {
      return pass.program.get() != &program && !pass.program->init.empty();
    };
    return std::ranges::any_of(workload_.passes, other_init) &&
           std::ranges::none_of(program.init, seeds_or_takes_arguments);
  }

  void run_inits() {
    dst_.begin_tile();
    for (size_t i = 0; i < workload_.passes.size(); ++i) {
      const auto& [program, dst_tile] = workload_.passes[i];
      const auto [frontend, is_new] = frontends_.try_emplace(program.get());
      timelines_[i].init_every_tile = inits_every_tile(*program);
      if (is_new && !timelines_[i].init_every_tile) {
        timelines_[i].init = run_stream(machine_, frontend->second, *program, program->init, dst_tile);
      }
    }
    layout_.ends.push_back(flow_.next_id());
  }

  void run_tile() {
    dst_.begin_tile();
    for (size_t i = 0; i < workload_.passes.size(); ++i) {
      const auto& [program, dst_tile] = workload_.passes[i];
      Frontend& frontend = frontends_[program.get()];
      dst_.begin_pass();
      // A program with no init is the whole stream for one tile, and starts with its address modifiers at zero.
      if (program->init.empty()) frontend.counters = {};
      if (timelines_[i].init_every_tile) {
        timelines_[i].init = run_stream(machine_, frontend, *program, program->init, dst_tile);
      }
      timelines_[i].tile = run_stream(machine_, frontend, *program, program->tile, dst_tile);
      frontend.counters.rewind();
      layout_.ends.push_back(flow_.next_id());
    }
  }

  /// Guesses which registers change from tile to tile, and tries again whenever one more turns out to.
  void run_loop(const std::vector<Word>& before_first) {
    if (workload_.passes.empty()) return;
    const Registers registers = machine_.registers;
    const std::vector<Word> after_first = flattened(registers);
    std::vector<bool> carried(after_first.size());
    for (size_t i = 0; i < std::min(carried.size(), before_first.size()); ++i) {
      carried[i] = after_first[i] != before_first[i] && !after_first[i].known();
    }
    layout_.slots += carried.size();

    const NodeId start = flow_.next_id();
    const size_t parts = layout_.ends.size();
    const auto frontends = frontends_;
    while (true) {
      try {
        if (try_loop(after_first, carried)) break;
      } catch (const Error& error) {
        code_.why_not_repeatable = fmt::format("{} (on the second tile)", error.what());
      }
      for (NodeId id = start; id < flow_.next_id(); ++id) flow_.retract(id);
      layout_.ends.resize(parts);
      if (!code_.why_not_repeatable.empty()) return layout_.ends.resize(2 * parts - 1, flow_.next_id());
      machine_.registers = registers;
      frontends_ = frontends;
    }
  }

  /// Returns false, having marked it, if a register that is not `carried` changes.
  bool try_loop(const std::vector<Word>& after_first, std::vector<bool>& carried) {
    const auto slot = [&](size_t i) { return layout_.first_carried_slot + static_cast<uint32_t>(i); };
    const auto carry = [&](const std::vector<Word>& words) {
      for (size_t i = 0; i < words.size(); ++i) {
        if (carried[i]) flow_.store(slot(i), words[i]);
      }
      layout_.ends.back() = flow_.next_id();
    };
    carry(after_first);
    std::vector<Word> entry = after_first;
    for (size_t i = 0; i < entry.size(); ++i) {
      if (carried[i]) entry[i] = flow_.load(slot(i));
    }
    unflatten(entry, machine_.registers);
    const auto frontends = frontends_;
    run_tile();

    const std::vector<Word> exit = flattened(machine_.registers);
    if (exit.size() != entry.size()) {
      code_.why_not_repeatable = "the kernel's SFPPUSHC and SFPPOPC do not balance, so it cannot run a second tile";
    } else if (frontends != frontends_) {
      code_.why_not_repeatable =
          "the kernel leaves its replay buffer or address modifiers different after every tile, so only one can run";
    }
    if (!code_.why_not_repeatable.empty()) return false;
    bool settled = true;
    for (size_t i = 0; i < exit.size(); ++i) {
      if (carried[i] || exit[i] == entry[i]) continue;
      carried[i] = true;
      settled = false;
    }
    if (settled) carry(exit);
    return settled;
  }

  const Workload& workload_;
  Code code_;
  Dataflow flow_;
  Findings findings_;
  TileDst dst_;
  Machine machine_;
  LoopLayout layout_;
  std::map<const Program*, Frontend> frontends_;
  std::vector<PassTimeline> timelines_;
};

}  // namespace
}  // namespace launch

Schedule resolve(const Workload& workload) { return launch::LoopCompiler(workload).schedule(); }

}  // namespace sfpusim
