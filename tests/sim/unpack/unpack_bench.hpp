// A core whose unpackers are set up as the LLK sets them up for tiles of four faces.
#pragma once

#include <algorithm>
#include <cstring>
#include <numeric>
#include <vector>

#include "arch/config/unpack.hpp"
#include "base/simd.hpp"
#include "sim/tensix/unpack/transfer.hpp"
#include "sim/tensix/unpack/unpackers.hpp"
#include "tests/support/bench_core.hpp"
#include "tests/support/catch.hpp"

namespace sfpusim::tensix::unpack_test {

namespace cfg = config::unpack;
using config::DataFormat;
using WordRun = std::vector<uint32_t>;

inline constexpr uint32_t unpacr = 0x4200'0081;  ///< In multi-context mode.
inline constexpr uint32_t unpacr_nop = 0x4300'0000;
inline constexpr uint32_t to_b = 1 << 23;
inline constexpr uint32_t next_in_z = 1 << 15;
inline constexpr uint32_t next_in_y = 1 << 17;
inline constexpr uint32_t next_out_z = 1 << 19;
inline constexpr uint32_t next_out_y = 1 << 21;
inline constexpr uint32_t flip = 0x40;
inline constexpr uint32_t all_zero = 0x10;
inline constexpr uint32_t row_search = 0x4;
inline constexpr uint32_t tile = 0x1000;

struct UnpackBench : BenchCore {
  Unpackers unpackers;

  UnpackBench(Arch arch, DataFormat in, DataFormat out) : BenchCore(arch) {
    simd_target();
    const uint32_t out_bytes = std::max(datum_bits(out) / 8, 1U);
    set_both(cfg::in_format, static_cast<uint32_t>(in));
    set_both(cfg::out_format, static_cast<uint32_t>(out));
    set_both(cfg::x_dim, 256);
    set_both(cfg::y_dim, 1);
    set_both(cfg::z_dim, 4);
    set_both(cfg::throttle, 2);
    for (const uint32_t context : {0, 1}) {
      set_both(cfg::context_uncompressed.of(context), 1);
      set_both(cfg::tile_address.of(context), tile / 16 - 1);
      set(cfg::context_x_dim.of(context), 256);
      set(cfg::context_out_address.of(context), 64);
    }
    for (const uint32_t words_on : {0U, cfg::stride_words}) {
      set(cfg::out_y_stride, 16 * out_bytes, words_on);
      set(cfg::out_z_stride, 256 * out_bytes, words_on);
    }
    set(cfg::adds_out_counters, 1);
    set(config::src_a_set_by_address, 1);
    select(0, 255);
  }
  explicit UnpackBench(Arch arch, DataFormat format = DataFormat::bf16) : UnpackBench(arch, format, format) {}

  void set_both(const config::Field& field, uint32_t value) {
    set(field, value);
    set(field, value, cfg::section_words(registers.arch));
  }

  void aim_at_dst(uint32_t row) {
    set(cfg::context_to_dst.of(0), 1);
    set(cfg::context_out_address.of(0), 16 * (4 + row));
    set(config::src_a_set_by_address, 0);
  }

  AdcChannel& adc(int unpacker, int channel) { return registers.threads[0].adc[unpacker][channel]; }

  void select(uint32_t first, uint32_t last) {
    for (const int unpacker : {src_a, src_b}) {
      adc(unpacker, 0).set(AdcChannel::x, first);
      adc(unpacker, 1).set(AdcChannel::x, last);
    }
  }

  /// Datums of `bits` each, the first in the lowest bits.
  void store(uint32_t address, const WordRun& datums, uint32_t bits) {
    for (size_t i = 0; i < datums.size(); ++i) {
      if (bits >= 8) {
        std::memcpy(&l1[address + i * bits / 8], &datums[i], bits / 8);
      } else {
        l1[address + i * bits / 8] |= datums[i] << i * bits % 8;
      }
    }
  }

  /// bf16 patterns 1, 2, 3 and so on, so that a datum's value tells where it came from.
  void store_counting(uint32_t count = 4096) {
    WordRun datums(count);
    std::iota(datums.begin(), datums.end(), 1);
    store(tile, datums, 16);
  }

  Cycles run(uint32_t word) { return unpackers.execute(word, context()); }

  SrcBank& bank(int which, uint32_t number = 0) { return registers.src[which].banks[number]; }

  /// The words of bank 0, from the start of a row.
  WordRun words(int which, uint32_t row, uint32_t count) {
    WordRun run(count);
    for (uint32_t i = 0; i < count; ++i) run[i] = bank(which).rows[row + i / 16][i % 16];
    return run;
  }

  WordRun halves(int which, uint32_t row, uint32_t count) {
    WordRun run = words(which, row, count);
    for (uint32_t& word : run) word >>= 16;
    return run;
  }
};

template <class Function>
WordRun tabulate(uint32_t count, Function function) {
  WordRun run(count);
  for (uint32_t i = 0; i < count; ++i) run[i] = function(i);
  return run;
}

inline WordRun counting(uint32_t first, uint32_t count) {
  return tabulate(count, [=](uint32_t i) { return first + i; });
}

}  // namespace sfpusim::tensix::unpack_test
