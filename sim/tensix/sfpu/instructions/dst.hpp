// Dst as loads and stores see it, through its 16-bit and 32-bit views.
#pragma once

#include <cstdint>

#include "arch/format.hpp"
#include "sim/tensix/registers/dst_layout.hpp"
#include "sim/tensix/sfpu/dataflow/dataflow.hpp"
#include "sim/tensix/sfpu/instructions/findings.hpp"

namespace sfpusim::sfpu {

/// Dst holds a float's fields as sign, mantissa, exponent. These go between that order and IEEE's, for the top half of
/// a word and for an fp16 in the low half.
inline Word to_held(Word word) { return word.flow->apply(VectorOp::mantissa_first, word); }
inline Word from_held(Word held) { return held.flow->apply(VectorOp::exponent_first, held); }
inline Word fp16_to_held(Word fp16) { return (fp16 & 0x8000) | ((fp16 << 5) & 0x7fe0) | ((fp16 >> 10) & 0x1f); }
inline Word fp16_from_held(Word held) { return (held & 0x8000) | ((held >> 5) & 0x3ff) | ((held << 10) & 0x7c00); }

/// An address is a row; its bit 1 picks the odd columns of the four rows, except on Grayskull, which takes them all.
class Dst {
 public:
  virtual ~Dst() = default;

  /// What Mod0 = 0 stands for.
  [[nodiscard]] virtual DstFormat format() const = 0;
  /// An experiment in which a store to a bf16 Dst drops no bits.
  [[nodiscard]] virtual bool keeps_low_bits() const { return false; }
  /// Whether a float of this width, once stored, is where the packer will look for it.
  [[nodiscard]] virtual bool suits(bool wide) const { return wide == is_32_bit(format()); }

  /// The vector that an address means, counted within its tile.
  [[nodiscard]] virtual int place(uint32_t address) const { return static_cast<int>(address % dst_tile_rows / 2); }
  /// The first of its four rows, for an instruction that makes a value of it.
  virtual uint32_t row_number(uint32_t address) { return address & ~3U; }

  /// A bf16 in the top half, and a 32-bit value, both in IEEE order; 16 bits as Dst holds them.
  virtual Word read_bf16(uint32_t address, const Site& site) = 0;
  virtual Word read32(uint32_t address, const Site& site) = 0;
  virtual Word read16(uint32_t address, const Site& site) = 0;

  virtual void write_bf16(uint32_t address, Word value, Mask lanes, const Site& site) = 0;
  virtual void write32(uint32_t address, Word value, Mask lanes, const Site& site) = 0;
  virtual void write16(uint32_t address, Word held, Mask lanes, const Site& site) = 0;
};

}  // namespace sfpusim::sfpu
