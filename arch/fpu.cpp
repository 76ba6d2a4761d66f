#include "arch/fpu.hpp"

#include "arch/adder.hpp"

namespace sfpusim {

uint32_t fpu(FpuOp op, uint32_t a, uint32_t b, const FpuSetup& setup, uint32_t dst) {
  const auto merged = [&](const adder::Term& term) {
    return adder::merge({term}, dst, setup.fp32_dest ? DstFormat::fp32 : DstFormat::bf16, setup.arch).word;
  };
  if (op != FpuOp::mul) return merged(adder::sum(a, op == FpuOp::sub ? b ^ sign_mask : b));
  for (size_t phase = 0; phase < static_cast<size_t>(setup.fidelity); ++phase) {
    dst = merged(adder::products({&a, 1}, {&b, 1}, multiply_phases.at(phase)).scaled(-127));
  }
  return dst;
}

}  // namespace sfpusim
