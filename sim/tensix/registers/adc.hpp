// The address counters of the unpackers and packers.
#pragma once

#include <array>
#include <cstdint>

namespace sfpusim::tensix {

struct AdcChannel {
  enum Axis : uint8_t { x, y, z, w };
  static constexpr std::array<uint32_t, 4> masks{0x3'ffff, 0x1fff, 0xff, 0xff};

  std::array<uint32_t, 4> value{};
  std::array<uint32_t, 4> carriage_return{};

  void set(uint32_t axis, uint32_t to) { value[axis] = carriage_return[axis] = to & masks[axis]; }
  void add(uint32_t axis, uint32_t amount) { value[axis] = (value[axis] + amount) & masks[axis]; }
  void add_to_carriage_return(uint32_t axis, uint32_t amount) { set(axis, carriage_return[axis] + amount); }
};

using Adc = std::array<AdcChannel, 2>;

/// A thread has a set for unpacker 0, one for unpacker 1, and this one.
inline constexpr int packer_adc = 2;

}  // namespace sfpusim::tensix
