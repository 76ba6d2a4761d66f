// A launch's Dst: whole tiles of one format, which the engine holds.
#pragma once

#include <cstdint>
#include <map>
#include <optional>

#include "sim/tensix/sfpu/instructions/dst.hpp"

namespace sfpusim::sfpu {

class TileDst final : public Dst {
 public:
  TileDst(Dataflow& flow, Findings& findings, const Code& code, DstFormat format);

  [[nodiscard]] DstFormat format() const override { return format_; }
  [[nodiscard]] bool keeps_low_bits() const override { return code_.dst_mask == ~0U; }
  [[nodiscard]] int place(uint32_t address) const override {
    return static_cast<int>(vector_at(address) % vectors_per_tile());
  }
  [[nodiscard]] uint32_t vectors_per_tile() const { return code_.arch == Arch::grayskull ? 16 : 32; }

  /// The launch's tiles may have changed since the last pass. The others keep what was written there.
  void begin_pass();
  /// Tiles outside the launch read as zero again. With `scratch`, all are outside it.
  void begin_tile(bool scratch = false);

  Word read_bf16(uint32_t address, const Site& site) override;
  Word read32(uint32_t address, const Site& site) override;
  Word read16(uint32_t address, const Site& site) override;

  void write_bf16(uint32_t address, Word value, Mask lanes, const Site& site) override;
  void write32(uint32_t address, Word value, Mask lanes, const Site& site) override;
  void write16(uint32_t address, Word held, Mask lanes, const Site& site) override;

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
