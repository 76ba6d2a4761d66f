#include "verify/explain/reasons.hpp"

#include "arch/isa.hpp"
#include "base/error.hpp"
#include "sim/launch/plan.hpp"
#include "sim/tensor/tensor.hpp"
#include "verify/explain/figures.hpp"

namespace sfpusim::explainer {
namespace {

/// "SFPMAD at k.h:12" and then `deed`.
Reason of_line(CauseKind kind, const switched::Line& line, std::string_view deed) {
  const std::string source = source_text(line.file, line.number);
  return {kind, fmt::format("{}{}{} {}", name(line.opcode), source.empty() ? "" : " at ", source, deed), source};
}

Reason fpu_reason(bool product, bool fp32_dest) {
  if (fp32_dest) {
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

std::string kernel_deed(const switched::Switch& stage, Arch arch) {
  using Kind = switched::Switch::Kind;
  const int kept = 23 - stage.dropped_bits;
  if (stage.kind == Kind::to_integer) return "rounds to the nearest integer, where a cast truncates.";
  if (stage.kind == Kind::arithmetic) {
    return arch == Arch::grayskull ? "cuts its result to 10 fraction bits." : "rounds its result to float32.";
  }
  if (stage.kind == Kind::store) {
    return kept == 23 ? "flushes a denormal."
                      : fmt::format("truncates a value to {} fraction bits for a 16-bit Dst.", kept);
  }
  const bool rounds = stage.line.opcode == Opcode::sfpstochrnd;
  return fmt::format("{} a value to {} fraction bits.", rounds ? "rounds" : "cuts", kept);
}

}  // namespace

std::string source_text(const std::string& file, uint32_t line) {
  return file.empty() || line == 0 ? "" : fmt::format("{}:{}", file, line);
}

Reason unpack_reason(bool fp32_dest) {
  return {CauseKind::unpack_narrowing,
          fmt::format("On its way through SrcA or SrcB, a float32 operand is cut to {} fraction bits, whatever the "
                      "fidelity.",
                      fp32_dest ? 10 : 7)};
}

Reason fidelity_reason(Fidelity fidelity) {
  return {CauseKind::fidelity,
          fmt::format("At {} the FPU takes {} of a product's 4 phases, which leaves out the low bits of its operands "
                      "and shrinks the product.",
                      name(fidelity), static_cast<int>(fidelity))};
}

Reason switch_reason(const switched::Switch& stage, const Launch& launch) {
  if (stage.in_kernel()) return of_line(CauseKind::dst_rounding, stage.line, kernel_deed(stage, launch.arch));
  const LaunchStep& step = launch.steps[stage.step];
  if (stage.kind == switched::Switch::Kind::fpu)
    return fpu_reason(step.kind == LaunchStep::Kind::mul, launch.fp32_dest);
  const FpuOperand source = stage.kind == switched::Switch::Kind::unpack_a ? step.a : step.b;
  return unpack_reason(operand_unpacking(launch, source).fp32_dest);
}

Reason range_loss_reason(switched::Marking how, const switched::Line& line) {
  const char* deed = "overflows an integer.";
  if (line.opcode == Opcode::sfpstochrnd) deed = "saturates: the value does not fit in its integer.";
  if (line.opcode == Opcode::sfpsetexp || line.opcode == Opcode::sfpdivp2) {
    deed = "makes an exponent that does not fit in 8 bits, so it wraps round.";
  }
  if (how == switched::Marking::range) {
    deed =
        "leaves the exponent's range: the SFPU flushes anything below 1.2e-38 to zero, even a product that only "
        "corrects the result, and overflows above 3.4e38.";
  }
  return of_line(CauseKind::range, line, deed);
}

Reason unstored_reason(const switched::Line& store, size_t stored_elements) {
  const size_t missed = tile_size - stored_elements;
  return of_line(CauseKind::formula, store,
                 fmt::format("does not cover the tile: the kernel never stores to {} of it ({} of {} elements), which "
                             "keeps what Dst held. Check the loop's count and step.",
                             2 * missed == tile_size ? "half" : percent(static_cast<double>(missed) / tile_size),
                             missed, with_commas(tile_size)));
}

Reason rounded_numbers_reason(std::span<const UnroundedLaunch::Number> numbers, bool reaches_pole) {
  std::vector<std::string> parts;
  for (const auto& [label, exact, rounded] : numbers) {
    const int digits = digits_apart(exact, rounded);
    parts.push_back(fmt::format("{} is {} instead of {}", label, figure(rounded, digits), figure(exact, digits)));
  }
  return {CauseKind::input_rounding, fmt::format("The host rounds a scalar before the launch sees it: {}.{}",
                                                 listed(parts), reaches_pole ? " That lands on a pole." : "")};
}

}  // namespace sfpusim::explainer
