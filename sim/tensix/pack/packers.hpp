// The packers, which move Dst to L1: four on Wormhole, and on Blackhole one that reads four rows at a time.
#pragma once

#include <array>
#include <cstdint>

#include "sim/tensix/pack/packer.hpp"
#include "sim/tensix/registers/context.hpp"

namespace sfpusim::tensix {

class Packers {
 public:
  /// PACR, PACR_SETREG, CLREXPHIST, and SETDMAREG when its bit 7 is set. None of them blocks.
  Cycles execute(uint32_t word, const Context& context);
  /// The same for the first word, and for any after it that only go on with its work.
  Ran pack(std::span<const Pushed> words, const Context& context);

  /// The packers' part of TDMA-RISC, 0xFFB11000 to 0xFFB11FFF. Other addresses, and the unpackers' bits, read as 0.
  uint32_t read_tdma_register(uint32_t address);
  void write_tdma_register(uint32_t address, uint32_t value);

  void watch(packing::RowWatcher* watcher) {
    for (packing::Packer& packer : packers_) packer.watcher = watcher;
  }

 private:
  Cycles pack_on_wormhole(uint32_t word, const Context& context);
  Cycles pack_on_blackhole(uint32_t word, const Context& context);
  void set_register(uint32_t word, const Context& context);
  std::array<uint32_t, 4> signals(uint32_t word, const Context& context);
  void read_state(uint32_t word, const Context& context);

  std::array<packing::Packer, 4> packers_;
  uint32_t context_ = 0;  ///< The configuration context to which Blackhole's packer has stepped by itself.

  // For PACR_SETREG.
  uint32_t register_addresses_ = 0;
  uint32_t first_scalers_ = 0;  ///< Three of nine bits.
  uint32_t last_scaler_ = 0;    ///< From bit 16, above a clock gate's setting.
  uint32_t register_value_ = 0;
};

}  // namespace sfpusim::tensix
