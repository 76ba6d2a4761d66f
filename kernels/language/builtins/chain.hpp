// ttnn.prod's chain of ELWMUL instructions, and the ways in which it departs from the exact product.
#pragma once

#include <functional>
#include <span>
#include <vector>

#include "arch/conversion.hpp"
#include "arch/fpu.hpp"
#include "kernels/language/stage.hpp"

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

/// Row k holds the k-th factor of each of `width` products. `width` is a multiple of `bfp_block_size`.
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

/// `width` words as L1 holds them. With a watcher, all of it runs on the calling thread.
Words run_chain(const Chain& chain, const Factors& factors, const Threads& host,
                const std::function<void(const ChainStep&)>& watch = {});

/// What lets an explanation speak of a chain's columns as the user sees them.
struct ChainView {
  Shape shape;                           ///< Of the result.
  std::function<size_t(size_t)> column;  ///< Of a row-major element of the result.
  /// The steps are tiles, and the columns are multiplied together afterwards, so their errors add up.
  bool joined = false;
};

/// From the exact product of the factors to `run_chain`'s.
std::vector<Stage> chain_stages(const Chain& chain, const Factors& factors, const ChainView& view, const Threads& host);

/// For each tile that goes in.
Timing chain_timing(const Chain& chain);

}  // namespace sfpusim::language
