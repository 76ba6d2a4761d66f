// ttnn.prod's running products: a chain of ELWMUL instructions, and the host's loop.
#pragma once

#include <functional>
#include <span>
#include <string_view>

#include "arch/conversion.hpp"
#include "arch/fpu.hpp"
#include "sim/launch/executable.hpp"

namespace sfpusim::language {

struct Chain {
  FpuSetup fpu;
  DType input = DType::bfloat16;
  DType carry = DType::bfloat16;  ///< The format in which a partial product comes back to the FPU.
  DType output = DType::bfloat16;
  /// The partial product moves from Dst to SrcA. Otherwise it is packed, and unpacked again into SrcB.
  bool in_dest = false;
  bool from_one = false;  ///< The chain starts from 1.0 instead of from a copy of its first factor.
};

struct HostChain {
  DType accumulator = DType::bfloat16;
  bool nearest = false;  ///< How the host's bfloat16 type converts a float. Otherwise it truncates.
};

/// Row k holds the k-th factor of each of `width` products. For the FPU, that is a multiple of `bfp_block_size`.
struct Factors {
  std::span<const uint32_t> words;
  size_t width = 0;

  [[nodiscard]] size_t steps() const { return width == 0 ? 0 : words.size() / width; }
};

/// One multiplication in some neighbouring products.
struct ChainStep {
  size_t step = 0;
  size_t first_column = 0;
  std::span<const uint32_t> before;
  std::span<const uint32_t> factor;
  std::span<const uint32_t> after;
};

using ChainWatcher = std::function<void(const ChainStep&)>;

/// `width` words as L1 holds them. With a watcher, all of it runs on the calling thread.
Words run_chain(const Chain& chain, const Factors& factors, const Threads& host, const ChainWatcher& watch = {});

/// One product, as the accumulator holds it.
uint32_t run_on_host(const HostChain& chain, std::span<const uint32_t> factors, const ChainWatcher& watch = {});

/// "truncating each partial product to bfloat16"
std::string_view rounding_text(const HostChain& chain);

/// For each tile that goes in.
Timing chain_timing(const Chain& chain);

}  // namespace sfpusim::language
