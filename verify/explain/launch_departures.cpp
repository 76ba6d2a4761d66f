// A launch is run again with one stage or fault at a time taken out, and the runs are put in the order of the data.
#include <algorithm>

#include "base/error.hpp"
#include "verify/explain/departure.hpp"
#include "verify/explain/exact.hpp"

namespace sfpusim::explainer {
namespace {

using StepKind = LaunchStep::Kind;

/// Two unrelated numbers, pi / 2 and -e, for registers that nothing sets.
constexpr std::array<uint32_t, 2> register_fillers{0x3fc9'0fdb, 0xc02d'f854};

bool is_fpu(const LaunchStep& step) {
  return step.kind == StepKind::add || step.kind == StepKind::sub || step.kind == StepKind::mul;
}

bool has_step(const Launch& launch, StepKind kind) {
  return std::ranges::any_of(launch.steps, [&](const LaunchStep& step) { return step.kind == kind; });
}

size_t reads_of_input(const Launch& launch, int input) {
  const auto reads = [&](const FpuOperand& source) {
    return source.kind == FpuOperand::Kind::input && source.index == input;
  };
  size_t count = 0;
  for (const LaunchStep& step : launch.steps) {
    if (step.kind != StepKind::sfpu && reads(step.a)) ++count;
    if (is_fpu(step) && reads(step.b)) ++count;
  }
  return count;
}

double exact_step(StepKind kind, double a, double b) {
  if (kind == StepKind::mul) return a * b;
  return kind == StepKind::add ? a + b : a - b;
}

/// The left operand for which the exact FPU step gives `result`.
double left_operand_for(StepKind kind, double result, double a, double b) {
  const double exact = exact_step(kind, a, b);
  if (result == exact || !std::isfinite(exact) || !std::isfinite(result) || b == 0) return a;
  return kind == StepKind::mul ? result / b : (kind == StepKind::add ? result - b : result + b);
}

/// How a kernel's values come to be in the format that it stores.
struct KernelRounding {
  bool own = false;  ///< The kernel rounds, so the store has nothing to drop or only finishes the job.
  bool truncates = true;
};

KernelRounding kernel_rounding(const Values& exact, const Values& wide, const Values& stored, DType format) {
  bool fits = true;
  bool truncates = true;
  double wide_error = 0;
  double stored_error = 0;
  for (size_t i = 0; i < exact.size(); ++i) {
    if (!std::isnormal(exact[i]) || !std::isfinite(wide[i]) || std::abs(wide[i]) < smallest_normal) continue;
    const double unit = spacing(exact[i], format);
    const double error = std::abs(stored[i] - exact[i]) / unit;
    fits = fits && round_to(wide[i], format) == wide[i];
    truncates = truncates && error < 1 && std::abs(stored[i]) <= std::abs(exact[i]);
    // A kernel that adds half a unit for the store to cut off is nearer the mark after the store than before it.
    if (error > 1) continue;
    wide_error += std::abs(wide[i] - exact[i]) / unit;
    stored_error += error;
  }
  return {fits || stored_error < 0.75 * wide_error, truncates};
}

class LaunchStudy {
 public:
  LaunchStudy(const NodeRun& run, Departures& departures)
      : run_(run),
        host_(run.options.host),
        departures_(departures),
        device_(std::get<Executable>(run.node.action)),
        inputs_(run.inputs, run.node.type.shape, run.options),
        operands_(run.operands),
        clean_(device_.launch()) {
    clean_.fidelity = Fidelity::hifi4;
    // A fresh core's registers are no more right than those that the op before left, if the kernel never sets them.
    if (!clean_.after.empty() && unset_read().empty()) clean_.after.clear();
  }

  void add_all() {
    add_unpack();
    if (has_step(clean_, StepKind::sfpu)) {
      add_fpu_before_kernel();
      add_kernel();
    } else if (std::ranges::any_of(clean_.steps, is_fpu)) {
      departures_.add(RoundingSite::fpu, fpu_reason(), dst_format(), dst(clean_));
    } else {
      departures_.add(RoundingSite::unpacker, unpack_reason(), dst_format(), dst(clean_));
    }
    add_fidelity_and_faults();
    add_pack();
  }

 private:
  [[nodiscard]] const Launch& launch() const { return device_.launch(); }

  [[nodiscard]] DType dst_format() const {
    if (is_integer(launch().output)) return launch().output;
    return launch().fp32_dest ? DType::float32 : DType::bfloat16;
  }

  [[nodiscard]] Tensor run(const Executable& executable, std::span<const Tensor* const> inputs) const {
    return executable.run(inputs, run_.node.type.shape, run_.options.layout, run_.options.cores, host_);
  }

  [[nodiscard]] Values dst(const Launch& launch, Experiment experiment = {.interlocked = true}) const {
    experiment.skip_pack = true;
    return device_value(run(Executable(launch, experiment), inputs_.tensors()), host_).values;
  }

  [[nodiscard]] Values exact_result() const {
    return Evaluation(*run_.info.meaning, operands_, run_.node.type.shape).all(host_);
  }

  /// The first diagnostic of this kind, as a sentence; empty if there is none.
  static std::string fault(const Executable& executable, Diagnostic::Kind kind) {
    const auto found = std::ranges::find(executable.diagnostics(), kind, &Diagnostic::kind);
    if (found == executable.diagnostics().end()) return {};
    return found->message + (found->message.ends_with('.') ? "" : ".");
  }

  [[nodiscard]] Launch on_fresh_core() const {
    Launch fresh = clean_;
    fresh.after.clear();
    return fresh;
  }

  [[nodiscard]] std::string unset_read() const {
    return fault(Executable(on_fresh_core()), Diagnostic::Kind::uninitialized);
  }

  [[nodiscard]] Reason unpack_reason() const {
    return {CauseKind::unpack_narrowing,
            fmt::format("On its way through SrcA or SrcB, a float32 operand is cut to {} fraction bits, whatever the "
                        "fidelity.",
                        launch().fp32_dest ? 10 : 7)};
  }

  [[nodiscard]] Reason fpu_reason() const {
    const bool product = has_step(clean_, StepKind::mul);
    if (launch().fp32_dest) {
      return {CauseKind::fpu_rounding,
              fmt::format("Even with a 32-bit Dst the FPU works on 11-bit significands, and {}.",
                          product ? "a product ignores the last bit of its left operand"
                                  : "a sum rounds its smaller operand to the larger one's last place")};
    }
    return {CauseKind::fpu_rounding,
            product ? "The FPU rounds a product into a 16-bit Dst after each fidelity phase, with ties away from zero."
                    : "The FPU rounds a sum twice, with ties away from zero: the smaller operand to 11 bits of the "
                      "larger, then the result to bfloat16."};
  }

  void add_unpack() {
    bool changed = false;
    for (size_t i = 0; i < operands_.size() && run_.info.meaning; ++i) {
      const Values seen = device_value(device_.unpacked(i, *run_.inputs[i], host_), host_).values;
      if (same_values(seen, operands_[i])) continue;
      operands_[i] = seen;
      changed = true;
    }
    if (changed) departures_.add(RoundingSite::unpacker, unpack_reason(), dst_format(), exact_result());
  }

  /// The kernel alone has no meaning, so the FPU's error is put into an operand of the launch's meaning instead.
  void add_fpu_before_kernel() {
    for (const LaunchStep& step : clean_.steps) {
      const bool on_inputs = step.a.kind == FpuOperand::Kind::input && step.b.kind == FpuOperand::Kind::input;
      if (!run_.info.meaning || !is_fpu(step) || !on_inputs || reads_of_input(clean_, step.a.index) != 1) continue;
      Launch alone = clean_;
      alone.steps = {step};
      alone.packed_tile = step.dst;
      alone.output = launch().fp32_dest ? DType::float32 : DType::bfloat16;
      const Values result = dst(alone);
      const Values a = operands_[step.a.index].broadcast_to(result.shape());
      const Values b = operands_[step.b.index].broadcast_to(result.shape());
      const Values moved =
          tabulate(result.shape(), host_, [&](size_t i) { return left_operand_for(step.kind, result[i], a[i], b[i]); });
      if (same_values(moved, a)) continue;
      operands_[step.a.index] = tabulate(result.shape(), host_, [&](size_t i) {
        return result[i] == 0 && std::abs(exact_step(step.kind, a[i], b[i])) < smallest_normal ? moved[i] : a[i];
      });
      departures_.add(RoundingSite::known,
                      {CauseKind::range, "The FPU flushes a result below 1.2e-38 to zero before the kernel sees it."},
                      alone.output, exact_result());
      operands_[step.a.index] = moved;
      departures_.add(RoundingSite::fpu, fpu_reason(), alone.output, exact_result());
    }
  }

  void add_kernel() {
    const Values exact = departures_.last();
    const Values stored = dst(clean_);
    const bool narrow_dst = dst_format() == DType::bfloat16;
    const Values wide = narrow_dst ? dst(clean_, {.wide_stores = true, .interlocked = true}) : stored;
    const DType format = is_integer(launch().output) || is_32_bit(launch().output) ? dst_format() : DType::bfloat16;
    const KernelRounding rounding = kernel_rounding(exact, wide, stored, format);
    if (!rounding.own) {
      add_kernel_arithmetic(wide, stored, format);
      departures_.add(RoundingSite::store,
                      {CauseKind::dst_rounding,
                       "A store to a 16-bit Dst truncates to 7 fraction bits, so each result moves toward zero."},
                      DType::bfloat16, stored);
      return;
    }
    // The kernel's value before it rounded is not known: take the one nearest to exact that would round the same way.
    // A conversion to an integer may round where its meaning truncates, which is a whole unit.
    const bool to_integer = is_integer(format) && !std::ranges::all_of(launch().inputs, is_integer);
    const Values unrounded = tabulate(exact.shape(), host_, [&](size_t i) {
      const double unit = spacing(std::min(std::abs(exact[i]), std::abs(stored[i])), format);
      const double slack = rounding.truncates || to_integer ? unit : unit / 2;
      const double error = stored[i] - exact[i];
      if (!(std::abs(error) <= 8 * slack)) return stored[i];
      return std::abs(error) <= slack ? exact[i] : stored[i] - std::copysign(slack, error);
    });
    add_kernel_arithmetic(unrounded, stored, format);
    departures_.add(RoundingSite::store,
                    {CauseKind::dst_rounding, fmt::format("The kernel {} its result to {}.",
                                                          rounding.truncates ? "cuts" : "rounds", name(format))},
                    format, stored);
  }

  /// Elements that change with the contents of unset registers are the fault's; the rest are the kernel's own.
  void add_kernel_arithmetic(const Values& values, const Values& stored, DType format) {
    const Reason own{CauseKind::approximation,
                     fmt::format("The kernel of {} only approximates its function: the error is there before the "
                                 "result is rounded.",
                                 run_.info.op)};
    const std::string unset = unset_read();
    if (unset.empty()) return departures_.add(RoundingSite::kernel, own, format, values);
    const Values first = dst(on_fresh_core(), {.interlocked = true, .unset_registers = register_fillers[0]});
    const Values second = dst(on_fresh_core(), {.interlocked = true, .unset_registers = register_fillers[1]});
    const Values exact = departures_.last();
    departures_.add(RoundingSite::kernel, own, format, tabulate(values.shape(), host_, [&](size_t i) {
                      return same_value(first[i], stored[i]) && same_value(second[i], stored[i]) ? values[i] : exact[i];
                    }));
    departures_.add(
        RoundingSite::known,
        {CauseKind::stale_state,
         "The result changes with what an earlier op left in a register that this kernel never sets: " + unset},
        format, values);
  }

  void add_fidelity_and_faults() {
    Launch changed = clean_;
    changed.fidelity = launch().fidelity;
    if (changed.fidelity != clean_.fidelity && has_step(changed, StepKind::mul)) {
      departures_.add(RoundingSite::known,
                      {CauseKind::fidelity,
                       fmt::format("At {} the FPU takes {} of a product's 4 phases, which leaves out the low bits of "
                                   "its operands and shrinks the product.",
                                   name(changed.fidelity), static_cast<int>(changed.fidelity))},
                      dst_format(), dst(changed));
    }
    if (const std::string hazard = fault(device_, Diagnostic::Kind::hazard); !hazard.empty()) {
      departures_.add(RoundingSite::known,
                      {CauseKind::hazard, "The SFPU does not wait for a result that is not ready: " + hazard},
                      dst_format(), dst(changed, {}));
    }
    if (!launch().after.empty()) {
      departures_.add(RoundingSite::known,
                      {CauseKind::stale_state,
                       "The kernel uses a register or constant that the op before it left behind: on a fresh core it "
                       "gives another result."},
                      dst_format(), dst(launch(), {}));
    }
  }

  /// What the packer would give if the padding in Dst were zero.
  [[nodiscard]] Values packed_without_padding() const {
    const Launch pack{.arch = launch().arch,
                      .inputs = {dst_format()},
                      .output = launch().output,
                      .fp32_dest = launch().fp32_dest,
                      .precise_pack = launch().precise_pack,
                      .steps = {LaunchStep{}}};
    const Tensor contents = upload(departures_.last().array(host_), dst_format(), run_.options.layout, 0, host_);
    return device_value(run(Executable(pack), std::array{&contents}), host_).values;
  }

  /// What the format itself loses is what the host's conversion loses. The rest is the packer's.
  void add_truncating_pack(const Values& packed) {
    const DType dtype = DType::bfloat4_b;
    const Tensor nearest = upload(departures_.last().array(host_), dtype, run_.options.layout, 0, host_);
    const Values rounded = device_value(nearest, host_).values;
    const Values before = departures_.last();
    departures_.add(RoundingSite::packer,
                    {CauseKind::shared_exponent,
                     "In bfloat4_b, 16 neighbours share the exponent of their largest and keep 3 bits from there down. "
                     "Even rounded to nearest, a value loses the rest."},
                    dtype, tabulate(before.shape(), host_, [&](size_t i) {
                      return std::isfinite(before[i]) && std::isfinite(packed[i]) ? rounded[i] : packed[i];
                    }));
    departures_.add(RoundingSite::known,
                    {CauseKind::pack_rounding,
                     "The packer cuts a value to bfloat4_b's 3 bits, toward zero, where the host would round it."},
                    dtype, packed);
  }

  void add_pack() {
    const DType output = launch().output;
    const Shape& shape = run_.node.type.shape;
    const bool padded_blocks = is_block_float(output) && (shape.empty() || shape.back() % 16 != 0);
    const Values packed = padded_blocks ? packed_without_padding() : run_.result;
    if (output == DType::bfloat4_b) {
      add_truncating_pack(packed);
    } else {
      const Reason reason{CauseKind::pack_rounding,
                          fmt::format("The packer rounds Dst to {}, with ties away from zero.", name(output))};
      departures_.add_conversion(RoundingSite::packer, reason, output, packed);
    }
    if (!padded_blocks) return;
    departures_.add(RoundingSite::known,
                    {CauseKind::padding,
                     fmt::format("The op also runs on the tile's padding, and in {} a large result there sets the "
                                 "shared exponent of the real values beside it.",
                                 name(output))},
                    output, run_.result);
  }

  const NodeRun& run_;
  const Threads& host_;
  Departures& departures_;
  const Executable& device_;
  LaunchInputs inputs_;
  std::vector<Values> operands_;  ///< As the launch's arithmetic sees them.
  Launch clean_;                  ///< At full fidelity, and on a fresh core unless it reads what it never sets.
};

}  // namespace

void add_launch_departures(const NodeRun& run, Departures& departures) { LaunchStudy(run, departures).add_all(); }

}  // namespace sfpusim::explainer
