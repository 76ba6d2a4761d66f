// A vector unit on a bench core, fed with assembly.
#pragma once

#include <fmt/core.h>

#include <algorithm>
#include <string>
#include <vector>

#include "arch/config/sfpu.hpp"
#include "arch/format.hpp"
#include "sim/assembly/assembler.hpp"
#include "sim/tensix/sfpu/vector_unit.hpp"
#include "tests/support/bench_core.hpp"

namespace sfpusim::tensix {

inline constexpr std::array card_archs{Arch::wormhole, Arch::blackhole};
inline constexpr size_t tile_elements = 1024;

/// Each word's pc is its line.
inline std::vector<Pushed> pushed(const std::string& text, Arch arch) {
  std::vector<Pushed> words;
  for (const Step& step : assemble({"test.s", text}, arch).tile) words.push_back({step.word, step.source.line});
  return words;
}

struct SfpuRig : BenchCore {
  VectorUnit unit;

  SfpuRig(BlockCache& cache, Arch arch, bool wide) : BenchCore(arch), unit(cache) {
    l1.clear();
    set(config::sfpu::fp32_enabled, wide ? 1 : 0);
    registers.dst.valid.fill(true);
  }

  Cycles run(std::span<const Pushed> words) { return unit.run(words, context()); }
  Cycles run(const std::string& text) { return run(pushed(text, registers.arch)); }

  [[nodiscard]] bool is_wide() { return context().read(config::sfpu::fp32_enabled) != 0; }

  /// Sixteen words a row; a bf16 is in the top half.
  void write(uint32_t first_row, const std::vector<uint32_t>& words) {
    Dst& dst = registers.dst;
    const bool wide = is_wide();
    for (uint32_t i = 0; i < words.size(); ++i) {
      const uint32_t row = first_row + i / dst_columns;
      if (wide) dst.set_word(dst.wide(row), i % dst_columns, words[i]);
      if (!wide) dst.rows[dst.narrow(row)][i % dst_columns] = words[i] >> 16;
    }
  }
  std::vector<uint32_t> read(uint32_t first_row, size_t count = tile_elements) {
    const Dst& dst = registers.dst;
    const bool wide = is_wide();
    std::vector<uint32_t> words(count);
    for (uint32_t i = 0; i < count; ++i) {
      const uint32_t row = first_row + i / dst_columns;
      words[i] =
          wide ? dst.word(dst.wide(row), i % dst_columns) : uint32_t{dst.rows[dst.narrow(row)][i % dst_columns]} << 16;
    }
    return words;
  }

  void fill(uint32_t first_row, float value) { write(first_row, std::vector(tile_elements, bits_of(value))); }
  float at(uint32_t row, uint32_t column = 0) { return float_of(read(row, dst_columns)[column]); }
};

}  // namespace sfpusim::tensix
