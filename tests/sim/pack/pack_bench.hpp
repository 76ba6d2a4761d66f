// A core with packers, set up and driven as Tenstorrent's LLK library does it.
#pragma once

#include <cstring>
#include <random>
#include <vector>

#include "arch/config/pack.hpp"
#include "base/simd.hpp"
#include "sim/tensix/pack/packers.hpp"
#include "tests/support/bench_core.hpp"

namespace sfpusim::tensix::pack_test {

namespace field = config::pack;
using config::DataFormat;
using enum config::DataFormat;
using Words = std::vector<uint32_t>;

// PACR and its fields.
inline constexpr uint32_t pacr = 0x4100'0000;
inline constexpr uint32_t last = 1;
inline constexpr uint32_t flush = 2;
inline constexpr uint32_t concat = 1 << 4;
inline constexpr uint32_t other_thread = 1 << 7;
inline constexpr uint32_t zero_write = 1 << 12;
inline constexpr uint32_t strided = 1 << 17;
constexpr uint32_t selecting(uint32_t mask) { return mask << 8; }
constexpr uint32_t with_modifier(uint32_t index) { return index << 15; }

inline constexpr uint32_t tile_address = 0x1000;
inline constexpr uint8_t untouched = 0xa5;

struct PackBench : BenchCore {
  Packers packers;
  Arch arch;
  bool wide;
  uint32_t bits;  ///< Of a datum in L1.

  PackBench(Arch chip, bool wide_dst, DataFormat intermediate, DataFormat output)
      : BenchCore(chip), arch(chip), wide(wide_dst), bits(packing::datum_bits(output)) {
    simd_target();
    l1.resize(0x4000);
    l1.shrink_to_fit();
    std::memset(l1.data(), untouched, l1.size());
    const uint32_t row_bytes = 2 * std::max(packing::datum_bits(intermediate), 8U);
    set(field::input_x_stride, row_bytes / 16);
    set(field::input_y_stride, row_bytes);
    set(field::input_z_stride, 16 * row_bytes);
    set(field::input_w_stride, 64 * row_bytes);
    set(field::reads_32_bits, wide);
    set(field::intermediate_format, static_cast<uint32_t>(intermediate));
    set(field::edge_mask, 0xffff);
    set_all(field::uncompressed, 1);
    set_all(field::input_format, static_cast<uint32_t>(intermediate));
    set_all(field::output_format, static_cast<uint32_t>(output));
    const bool block = packing::is_block(output);
    const uint32_t face_lines = 2 * bits;
    for (uint32_t i = 0; i < 4; ++i) {
      const uint32_t offset = block ? i : i * face_lines;
      set_own(field::l1_destination, i, i == 0 ? 1U << 31 | (tile_address / 16 - 1) : (offset - 1) & 0xffff);
      set_own(field::exponents_size, i, block ? 4 + i * face_lines - i : 0);
      set(field::dst_offset, 16 * i, i);
      set(field::rows_per_face, 16, i);
    }
    set(field::modifier, 4, 1);                 // Y += 4
    set(field::modifier, 1 << 5 | 1 << 12, 2);  // Y = 0, Z += 1
    set(field::modifier, 1 << 5 | 1 << 13, 3);  // Y = 0, Z = 0
  }

  void set_own(const config::Field& of, uint32_t packer, uint32_t value) {
    set(of, value, field::section(packer, arch));
  }
  void set_all(const config::Field& of, uint32_t value) {
    for (uint32_t i = 0; i < 4; ++i) set_own(of, i, value);
  }

  Adc& adc(uint32_t thread = 0) { return registers.threads[thread].adc[packer_adc]; }
  void set_columns(uint32_t first, uint32_t final) {
    adc()[0].set(AdcChannel::x, first);
    adc()[1].set(AdcChannel::x, final);
  }

  Cycles run(uint32_t word) { return packers.execute(word, context()); }

  Cycles pack_tile() {
    set_columns(0, arch == Arch::wormhole ? 255 : 15);
    if (arch == Arch::wormhole) return run(pacr | selecting(15) | last);
    Cycles cycles = 0;
    for (int i = 1; i < 16; ++i) cycles += run(pacr | with_modifier(i % 4 == 0 ? 2 : 1));
    return cycles + run(pacr | with_modifier(3) | last);
  }

  /// Words from the first row on, of which a 16-bit Dst takes the top halves.
  void fill(const Words& words) {
    Dst& dst = registers.dst;
    for (uint32_t i = 0; i < words.size(); ++i) {
      const uint32_t index = wide ? dst.wide(i / 16) : dst.narrow(i / 16);
      dst.valid[index] = true;
      dst.rows[index][i % 16] = words[i] >> 16;
      if (wide) dst.set_word(index, i % 16, words[i]);
    }
  }

  /// Packs the start of one row, and gives what L1 then has for it.
  Words convert(const Words& words) {
    fill(words);
    set_columns(0, words.size() - 1);
    run(pacr | selecting(1) | last);
    return datums(words.size());
  }

  [[nodiscard]] Words read(uint32_t address, size_t count, uint32_t size) const {
    Words values(count);
    for (size_t i = 0; i < count; ++i) {
      std::memcpy(&values[i], &l1.at(address + i * size / 8), (size + 7) / 8);
      if (size < 8) values[i] = values[i] >> i * size % 8 & ((1 << size) - 1);
    }
    return values;
  }
  [[nodiscard]] Words datums(size_t count) const {
    const config::Location exponents = field::exponents_size.on(arch);
    return read(tile_address + 16 * exponents.of(registers.config[0][exponents.word]), count, bits);
  }
  void write(uint32_t address, const Words& values, uint32_t size) {
    for (size_t i = 0; i < values.size(); ++i) std::memcpy(&l1.at(address + i * size / 8), &values[i], size / 8);
  }
};

/// In which the bf16 at each place is `first` plus its index.
inline PackBench numbered_bench(Arch arch, uint32_t first = 0x1000) {
  PackBench bench(arch, false, bf16, bf16);
  Words words(2048);
  for (uint32_t i = 0; i < words.size(); ++i) words[i] = (first + i) << 16;
  bench.fill(words);
  return bench;
}

/// A quarter of its bits are set.
inline uint32_t sparse_word(std::mt19937& random) {
  const uint32_t half = random();
  return half & random();
}

/// Rows whose exponents are close, with many ties, zeros, denormals, infinities and NaNs.
inline Words awkward_words(std::mt19937& random, size_t count) {
  Words words(count);
  uint32_t base = 0;
  for (size_t i = 0; i < count; ++i) {
    if (i % 16 == 0)
      base = std::array<uint32_t, 5>{0, 248, 120, 120, static_cast<uint32_t>(random() % 248)}[random() % 5];
    const uint32_t fraction = std::array<uint32_t, 4>{0, 0x7f'ffff, 0x7f'8000, 0x3'f000}[random() % 4];
    words[i] = (random() & sign_mask) | (base + random() % 8) << 23 |
               (random() % 2 == 0 ? random() & fraction_mask : fraction & ~sparse_word(random));
  }
  return words;
}

}  // namespace sfpusim::tensix::pack_test
