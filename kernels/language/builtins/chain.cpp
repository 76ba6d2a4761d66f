#include "kernels/language/builtins/chain.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "sim/tensix/fpu/elementwise.hpp"
#include "sim/tensix/pack/convert.hpp"
#include "sim/tensix/unpack/convert.hpp"

namespace sfpusim::language {
namespace {

/// Leaves in `partial` what the FPU reads at the next step.
void carry_over(const Chain& chain, std::span<const uint32_t> dst, std::span<uint32_t> partial) {
  if (chain.in_dest) {
    // MOVD2A cuts a 32-bit Dst to SrcA's format, without rounding.
    const uint32_t mask = chain.carry == DType::float32 ? tf32_mask : bf16_mask;
    std::ranges::transform(dst, partial.begin(), [=](uint32_t word) { return word & mask; });
    return;
  }
  pack_words(packing_for(chain.fpu.arch, chain.carry, chain.fpu.fp32_dest), dst, partial);
  if (chain.carry == DType::float32)
    unpack_words({chain.carry, UnpackPath::src, chain.fpu.fp32_dest}, partial, partial);
}

void run_columns(const Chain& chain, const Factors& factors, size_t first, std::span<uint32_t> dst,
                 const ChainWatcher& watch) {
  std::array<std::array<uint32_t, tile_size>, 3> buffers;
  const std::span partial(buffers[0].data(), dst.size());
  const std::span factor(buffers[1].data(), dst.size());
  const std::span before(buffers[2].data(), dst.size());
  const bool wide = chain.fpu.fp32_dest;
  std::ranges::fill(dst, bits_of(1.0F));
  for (size_t step = 0; step < factors.steps(); ++step) {
    const auto row = factors.words.subspan(step * factors.width + first, dst.size());
    if (watch) std::ranges::copy(dst, before.begin());
    unpack_words({chain.input, UnpackPath::src, wide}, row, factor);
    if (step == 0 && !chain.from_one) {
      unpack_words({chain.input, copy_path(chain.input, wide, true), wide}, row, dst);
    } else {
      carry_over(chain, dst, partial);
      fpu_words(FpuOp::mul, chain.fpu, chain.in_dest ? partial : factor, chain.in_dest ? factor : partial, dst);
    }
    if (watch) watch({step, first, before, factor, dst});
  }
  pack_words(packing_for(chain.fpu.arch, chain.output, wide), dst, dst);
}

}  // namespace

Words run_chain(const Chain& chain, const Factors& factors, const Threads& host, const ChainWatcher& watch) {
  Words result(factors.width);
  Threads threads = host;
  if (watch) threads.count = 1;
  parallel_blocks(factors.width, tile_size, threads, [&](size_t first, size_t count) {
    run_columns(chain, factors, first, {&result[first], count}, watch);
  });
  return result;
}

uint32_t run_on_host(const HostChain& chain, std::span<const uint32_t> factors, const ChainWatcher& watch) {
  uint32_t partial = bits_of(1.0F);
  for (size_t step = 0; step < factors.size(); ++step) {
    const float product = float_of(partial) * float_of(factors[step]);
    // Processors differ in the sign of a NaN that they make.
    uint32_t bits = std::isnan(product) ? 0x7fc0'0000 : bits_of(product);
    if (chain.accumulator != DType::float32) bits = chain.nearest ? round_to_bf16(bits) : bits & bf16_mask;
    if (watch) watch({step, 0, {&partial, 1}, factors.subspan(step, 1), {&bits, 1}});
    partial = bits;
  }
  return partial;
}

std::string_view rounding_text(const HostChain& chain) {
  if (chain.accumulator == DType::float32) return "in float32";
  return chain.nearest ? "rounding each partial product to the nearest bfloat16"
                       : "truncating each partial product to bfloat16";
}

Timing chain_timing(const Chain& chain) {
  const FpuOperand input{FpuOperand::Kind::input, 0};
  Launch launch{.arch = chain.fpu.arch,
                .inputs = {chain.input},
                .output = chain.carry,
                .fp32_dest = chain.fpu.fp32_dest,
                .fidelity = chain.fpu.fidelity};
  if (chain.in_dest) {
    launch.steps = {{.kind = LaunchStep::Kind::copy_via_src, .a = input},
                    {.kind = LaunchStep::Kind::mul, .a = {FpuOperand::Kind::dst, 0}, .b = input}};
  } else {
    launch.inputs.push_back(chain.carry);
    launch.steps = {{.kind = LaunchStep::Kind::mul, .a = input, .b = {FpuOperand::Kind::input, 1}}};
  }
  Timing timing = Executable(std::move(launch)).timing();
  // Each step waits for the one before it, so the stages that a partial product passes through cannot overlap.
  if (chain.in_dest) {
    timing.pack = 0;
    timing.cycles_per_tile = std::max(timing.unpack, timing.math);
    timing.bound = timing.math > timing.unpack ? "math" : "unpack";
  } else {
    timing.cycles_per_tile = timing.unpack + timing.math + timing.pack;
  }
  return timing;
}

}  // namespace sfpusim::language
