// Results compared with their goldens, a chunk at a time, with vector instructions.
#pragma once

#include <span>

#include "verify/sweep/tally.hpp"

namespace sfpusim {

/// Small enough for a chunk's operands, goldens and scores to stay in the first-level cache.
inline constexpr size_t chunk_size = 512;

struct alignas(64) ChunkValues {
  std::array<double, chunk_size> values{};
};

struct alignas(64) ChunkScores {
  std::array<double, chunk_size> ulps{};  ///< -1 where the outcome is not scored.
  std::array<double, chunk_size> misrounded_ulps{};
  std::array<int32_t, chunk_size> outcomes{};
};

/// The numbers that up to a chunk of words stand for.
void widen(std::span<const uint32_t> words, DType dtype, ChunkValues& out);

/// Reports from cards hold a 16-bit result against an fp32 golden, which decides near ties. Only the precision is cut,
/// so that a golden far below fp32's range still differs from zero.
void narrow_goldens(ChunkValues& goldens, DType dtype);

/// Fills `scores` for the first `count` elements, adds them to `histogram` and returns their tally.
/// Every SIMD target gives the same bits.
Tally score(const ChunkValues& goldens, const ChunkValues& results, size_t count, DType dtype, ChunkScores& scores,
            UlpHistogram& histogram);

/// For a fault outcome, the least error in ULPs that would lead to it, once a flush or an overflow has had its say.
double fault_ulp(Outcome outcome, double golden, double result, DType dtype);

}  // namespace sfpusim
