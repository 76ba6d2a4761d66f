// A launch is first mended of its faults and run at full fidelity. After its switches, those come back one at a time.
#include <algorithm>

#include "arch/isa.hpp"
#include "base/error.hpp"
#include "sim/tensix/registers/dst_layout.hpp"
#include "verify/explain/launch_run.hpp"
#include "verify/explain/loss.hpp"

namespace sfpusim::explainer {
namespace {

/// Has each load and store of a float use Dst's own format. Says which was the first that did not.
std::optional<Reason> mend_formats(Launch& launch) {
  std::optional<Reason> first;
  for (LaunchStep& step : launch.steps) {
    if (step.kind != LaunchStep::Kind::sfpu || launch.arch == Arch::grayskull) continue;
    const auto mended = std::make_shared<Program>(*step.program);
    bool changed = false;
    for (Step& word : mended->tile) {
      std::optional<Instruction> in =
          word.kind == Step::Kind::instruction ? decode(word.word, launch.arch) : std::nullopt;
      if (!in || (in->opcode != Opcode::sfpload && in->opcode != Opcode::sfpstore)) continue;
      const int own = launch.fp32_dest ? format_fp32 : format_bf16;
      if (in->mod == format_of_dst || in->mod > format_fp32 || in->mod == own) continue;
      const std::string source =
          source_text(word.source.line == 0 ? "" : mended->files[word.source.file], word.source.line);
      const std::string text = fmt::format(
          "{}{}{} takes Dst for {}, but it holds {}, so the bits are in the wrong rows or halves. Use Dst's own "
          "format.",
          name(in->opcode), source.empty() ? "" : " at ", source,
          std::array{"float16", "bfloat16", "float32"}[in->mod - format_fp16],
          launch.fp32_dest ? "float32" : "bfloat16");
      if (!first) first = {CauseKind::formula, text, source};
      in->mod = format_of_dst;
      word.word = encode(*in, launch.arch);
      changed = true;
    }
    if (changed) step.program = mended;
  }
  return first;
}

double summed_error(const Values& exact, const Values& values) {
  double sum = 0;
  for (size_t i = 0; i < exact.size(); ++i) sum += relative_error(exact[i], values[i], DType::float32);
  return sum;
}

class LaunchStudy {
 public:
  LaunchStudy(const NodeRun& run, Departures& departures)
      : run_(run), host_(run.options.host), departures_(departures), launch_(run_.device().launch()) {}

  void add_all() {
    Launch changed = launch_;
    changed.fidelity = Fidelity::hifi4;
    if (!changed.after.empty() && !reads_unset_registers()) changed.after.clear();
    add_switches_and_formats(changed);

    const bool multiplies = std::ranges::count(launch_.steps, LaunchStep::Kind::mul, &LaunchStep::kind) != 0;
    changed.fidelity = launch_.fidelity;
    if (multiplies && changed.fidelity != Fidelity::hifi4) add(fidelity_reason(changed.fidelity), run_.dst(changed));
    if (const auto hazard = diagnosed(run_.device(), Diagnostic::Kind::hazard, CauseKind::hazard,
                                      "The SFPU does not wait for a result that is not ready")) {
      add(*hazard, run_.dst(changed, {}));
    }
    if (!launch_.after.empty()) {
      add({CauseKind::stale_state,
           "The kernel uses a register or constant that the op before it left behind: on a fresh core it gives "
           "another result."},
          run_.dst(launch_, {}));
    }
    add_pack();
  }

 private:
  void add(Reason reason, const Values& values) {
    departures_.add(RoundingSite::known, std::move(reason), run_.dst_format(), values);
  }

  /// A fresh core's registers are then no more right than those that the op before left.
  [[nodiscard]] bool reads_unset_registers() const {
    Launch fresh = launch_;
    fresh.after.clear();
    const Executable executable(fresh);
    return std::ranges::count(executable.diagnostics(), Diagnostic::Kind::uninitialized, &Diagnostic::kind) != 0;
  }

  /// Another format than Dst's may be meant, so it is a fault only if mending it halves the error.
  void add_switches_and_formats(const Launch& launch) {
    Launch mended = launch;
    const std::optional<Reason> fault = mend_formats(mended);
    if (!fault) return add_switched_departures(run_, launch, departures_);
    const Values values = run_.dst(launch);
    const bool helps =
        2 * summed_error(departures_.last(), run_.dst(mended)) < summed_error(departures_.last(), values);
    add_switched_departures(run_, helps ? mended : launch, departures_);
    add(*fault, values);
  }

  /// What the packer would give if the padding in Dst were zero.
  [[nodiscard]] Values packed_without_padding() const {
    const Launch pack{.arch = launch_.arch,
                      .inputs = {run_.dst_format()},
                      .output = launch_.output,
                      .fp32_dest = launch_.fp32_dest,
                      .precise_pack = launch_.precise_pack,
                      .steps = {LaunchStep{}}};
    const Tensor contents =
        upload(departures_.last().array(host_), run_.dst_format(), run_.node.options.layout, 0, host_);
    return run_.run(Executable(pack), std::array{&contents});
  }

  void add_pack() {
    const DType output = launch_.output;
    const Shape& shape = run_.shape();
    if (!is_block_float(output) || (!shape.empty() && shape.back() % 16 == 0)) {
      return departures_.add_pack(output, run_.node.result);
    }
    departures_.add_pack(output, packed_without_padding());
    departures_.add(RoundingSite::known,
                    {CauseKind::padding,
                     fmt::format("The op also runs on the tile's padding, and in {} a large result there sets the "
                                 "shared exponent of the real values beside it.",
                                 name(output))},
                    output, run_.node.result);
  }

  LaunchRun run_;
  const Threads& host_;
  Departures& departures_;
  const Launch& launch_;
};

}  // namespace

void add_launch_departures(const NodeRun& run, Departures& departures) { LaunchStudy(run, departures).add_all(); }

}  // namespace sfpusim::explainer
