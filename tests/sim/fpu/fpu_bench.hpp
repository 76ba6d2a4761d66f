// A core with a matrix unit, whose Src banks are full.
#pragma once

#include <algorithm>
#include <random>

#include "arch/config/fpu.hpp"
#include "arch/opcodes.hpp"
#include "base/float_bits.hpp"
#include "base/simd.hpp"
#include "sim/tensix/fpu/matrix_unit.hpp"
#include "tests/support/bench_core.hpp"

namespace sfpusim::tensix::fpu_test {

namespace field = config::fpu;
using config::DataFormat;
using enum Opcode;

inline constexpr std::array chips{Arch::wormhole, Arch::blackhole};

// Fields of the instructions.
inline constexpr uint32_t flip_a = 1 << 22;
inline constexpr uint32_t flip_b = 1 << 23;
inline constexpr uint32_t add_dst = 1 << 21;
inline constexpr uint32_t broadcast_row = 1 << 20;
inline constexpr uint32_t broadcast_column = 1 << 19;
inline constexpr uint32_t mvmul_broadcast = 1 << 19;
inline constexpr uint32_t argmax = 1 << 14;
inline constexpr uint32_t low_32 = 1 << 23;
inline constexpr uint32_t many_rows = 1 << 13;
constexpr uint32_t src_row(uint32_t row) { return row << 17; }
constexpr uint32_t word_of(Opcode opcode, uint32_t fields = 0) { return static_cast<uint32_t>(opcode) << 24 | fields; }

constexpr uint32_t src_fp16(uint32_t half) { return (half & 0x8000) << 16 | (half & 0x7fff) << 13; }
constexpr uint32_t src_int8(int value) {
  return value == 0 ? 0 : (value < 0 ? sign_mask : 0) | 16 << 23 | (value < 0 ? -value : value) << 13;
}
constexpr uint32_t held_fp16(uint32_t half) { return (half & 0x8000) | (half & 0x3ff) << 5 | (half >> 10 & 31); }

struct FpuBench : BenchCore {
  MatrixUnit unit;
  Dst& dst = registers.dst;
  Rwc& rwc = registers.threads[0].rwc;

  explicit FpuBench(Arch arch, DataFormat format = DataFormat::bf16, bool wide = false) : BenchCore(arch) {
    simd_target();
    for (Src& src : registers.src) src.banks[0].data_valid = src.banks[1].data_valid = true;
    set_formats(format, format);
    set(field::fp32_dst, wide);
    set(field::int8_math, format == DataFormat::int8);
  }

  /// Each chip is told in its own way, and in that way alone.
  void set_formats(DataFormat a, DataFormat b) {
    if (registers.arch == Arch::wormhole) {
      set(field::src_a_format.configured, static_cast<uint32_t>(a));
      set(field::src_b_format.configured, static_cast<uint32_t>(b));
      return;
    }
    for (SrcBank& bank : registers.src[src_a].banks) bank.format = a;
    for (SrcBank& bank : registers.src[src_b].banks) bank.format = b;
  }

  /// For reading or writing.
  std::array<SrcBank::Row, src_rows>& rows(int src) {
    SrcBank& bank = registers.src[src].for_matrix_unit();
    ++bank.version;
    return bank.rows;
  }
  auto& a() { return rows(src_a); }
  auto& b() { return rows(src_b); }

  Cycles run(Opcode opcode, uint32_t fields = 0) { return unit.execute(word_of(opcode, fields), context()); }

  void run_phases(Opcode opcode, uint32_t phases, uint32_t fields = 0) {
    for (rwc.fidelity = 0; rwc.fidelity < phases; ++rwc.fidelity) run(opcode, fields);
    rwc.fidelity = 0;
  }

  [[nodiscard]] float bf16(uint32_t row, uint32_t column = 0) const {
    return float_of(uint32_t{dst.rows[dst.narrow(row)][column]} << 16);
  }
  [[nodiscard]] uint32_t word(uint32_t row, uint32_t column = 0) const { return dst.word(dst.wide(row), column); }
  [[nodiscard]] float fp32(uint32_t row, uint32_t column = 0) const { return float_of(word(row, column)); }

  void put_bf16(uint32_t row, float value) {
    dst.rows[dst.narrow(row)].fill(bits_of(value) >> 16);
    dst.valid[dst.narrow(row)] = true;
  }
  void put_word(uint32_t row, uint32_t value) {
    for (uint32_t column = 0; column < dst_columns; ++column) dst.set_word(dst.wide(row), column, value);
    dst.valid[dst.wide(row)] = true;
  }

  /// The first column of SrcA and the first row of SrcB.
  void put_factors(std::initializer_list<float> column, std::initializer_list<float> row) {
    for (size_t k = 0; k < column.size(); ++k) a()[k][0] = bits_of(column.begin()[k]);
    for (size_t k = 0; k < row.size(); ++k) b()[0][k] = bits_of(row.begin()[k]);
  }

  void fill_at_random(std::mt19937& random) {
    for (const int src : {src_a, src_b}) {
      for (SrcBank::Row& row : rows(src)) {
        for (uint32_t& value : row) value = random() & (random() % 8 == 0 ? 0x807f'e000 : 0xffff'e000);
      }
    }
    for (uint32_t index = 0; index < dst_rows; ++index) {
      for (uint16_t& value : dst.rows[index]) value = random();
      dst.valid[index] = random() % 4 != 0;
    }
  }
};

}  // namespace sfpusim::tensix::fpu_test
