// Dst as loads and stores see it, through its 16-bit and 32-bit views.
#pragma once

#include <cstdint>
#include <map>
#include <optional>

#include "arch/format.hpp"
#include "sim/tensix/registers/dst_layout.hpp"
#include "sim/tensix/sfpu/dataflow/dataflow.hpp"
#include "sim/tensix/sfpu/instructions/findings.hpp"

namespace sfpusim::sfpu {

/// Dst holds a float's fields as sign, mantissa, exponent. These go between that order and IEEE's, for the top half of
/// a word and for an fp16 in the low half.
Word to_held(Word word);
Word from_held(Word held);
Word fp16_to_held(Word fp16);
Word fp16_from_held(Word held);

/// An address is a row; its bit 1 picks the odd columns of the four rows, except on Grayskull, which takes them all.
class Dst {
 public:
  Dst(Dataflow& flow, Findings& findings, const Code& code, DstFormat format);

  [[nodiscard]] DstFormat format() const { return format_; }
  [[nodiscard]] bool keeps_low_bits() const { return code_.dst_mask == ~0U; }

  /// The vector that an address means, counted within its tile.
  [[nodiscard]] int place(uint32_t address) const { return static_cast<int>(vector_at(address) % vectors_per_tile()); }
  [[nodiscard]] uint32_t vectors_per_tile() const { return code_.arch == Arch::grayskull ? 16 : 32; }

  /// The launch's tiles may have changed since the last pass. The others keep what was written there.
  void begin_pass();
  /// Tiles outside the launch read as zero again. With `scratch`, all are outside it.
  void begin_tile(bool scratch = false);

  /// A bf16 in the top half, and a 32-bit value, both in IEEE order; 16 bits as Dst holds them.
  Word read_bf16(uint32_t address, const Site& site);
  Word read32(uint32_t address, const Site& site);
  Word read16(uint32_t address, const Site& site);

  void write_bf16(uint32_t address, Word value, Mask lanes, const Site& site);
  void write32(uint32_t address, Word value, Mask lanes, const Site& site);
  void write16(uint32_t address, Word held, Mask lanes, const Site& site);

 private:
  struct Cell {
    Word value;
    std::optional<NodeId> store;
  };

  [[nodiscard]] uint32_t vector_at(uint32_t address) const;
  [[nodiscard]] bool is_owned(uint32_t vector) const { return !scratch_ && vector < code_.dst_slots; }
  Cell& cell(uint32_t vector);
  Word read(uint32_t address, const Site& site);
  void write(uint32_t address, Word value, Mask lanes, const Site& site);

  Dataflow& flow_;
  Findings& findings_;
  const Code& code_;
  DstFormat format_;
  bool scratch_ = false;
  std::map<uint32_t, Cell> cells_;  ///< Words as CoreGroup reads and writes them.
};

}  // namespace sfpusim::sfpu
