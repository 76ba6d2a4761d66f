// The NoC overlay's 64 streams, as the registers that software borrows for its counters. No stream ever runs.
#pragma once

#include <cstdint>

#include "arch/chip.hpp"
#include "base/mapping.hpp"

namespace sfpusim::card {

class Overlay {
 public:
  static constexpr uint32_t size = 64 * 0x1000;

  explicit Overlay(Arch arch) : index_(arch == Arch::blackhole ? Indices{8, 10, 270, 297} : Indices{3, 4, 34, 64}) {}

  [[nodiscard]] uint32_t load(uint32_t offset) const { return at(offset >> 12, offset % 0x1000 / 4); }

  void store(uint32_t offset, uint32_t value) {
    const uint32_t stream = offset >> 12;
    const uint32_t index = offset % 0x1000 / 4;
    if (index == index_.start) {
      at(stream, index) = value & counter_mask;
    } else if (index == index_.size) {
      at(stream, index) = at(stream, index_.space) = value & counter_mask;
    } else if (index == index_.add_space) {
      uint32_t& space = at(stream, index_.space + value % 64);
      space = (space + (value >> 6)) & counter_mask;
    } else {
      at(stream, index) = value;
    }
  }

  /// tt-metal counts a circular buffer's tiles in the stream of the same number.
  [[nodiscard]] bool counts_popped(uint32_t offset) const { return offset % 0x1000 / 4 == index_.start; }
  [[nodiscard]] bool counts_pushed(uint32_t offset) const { return offset % 0x1000 / 4 == index_.size; }

 private:
  static constexpr uint32_t counter_mask = (1 << 17) - 1;

  /// Of the STREAM_REMOTE_DEST_BUF registers.
  struct Indices {
    uint32_t start;
    uint32_t size;
    uint32_t add_space;
    uint32_t space;
  };

  /// The same register of all streams lies together, so that few pages are touched.
  [[nodiscard]] uint32_t& at(uint32_t stream, uint32_t index) const {
    return reinterpret_cast<uint32_t*>(words_.bytes().data())[index * 64 + stream];
  }

  Indices index_;
  Mapping words_{size};
};

}  // namespace sfpusim::card
