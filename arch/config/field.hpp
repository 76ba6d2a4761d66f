// Where a field of the Tensix configuration is. The other headers here list the fields, a unit each.
#pragma once

#include <bit>
#include <cstdint>

#include "arch/chip.hpp"

namespace sfpusim::config {

/// A word's index and the field's bits in it. A mask of 0 is a field that the chip lacks, and it reads as 0.
struct Location {
  uint32_t word = 0;
  uint32_t mask = 0;

  [[nodiscard]] constexpr uint32_t of(uint32_t value) const { return (value & mask) >> (std::countr_zero(mask) & 31); }
};

template <class Space>
struct FieldIn {
  Location wormhole;
  Location blackhole;

  [[nodiscard]] constexpr Location on(Arch arch) const { return arch == Arch::blackhole ? blackhole : wormhole; }
};

/// In the configuration that the threads share, which has two banks.
using Field = FieldIn<struct Shared>;
/// In the 16-bit registers of one thread, which SETC16 writes.
using ThreadField = FieldIn<struct OfThread>;

/// The formats of data in L1 and in registers, by the hardware's codes. A trailing `a` means a 5-bit exponent.
enum class DataFormat : uint8_t {
  fp32,
  fp16,
  bfp8a,
  bfp4a,
  tf32,
  bf16,
  bfp8,
  bfp4,
  int32,
  int16,
  fp8,
  bfp2a,
  int8 = 14,
  bfp2
};

}  // namespace sfpusim::config
