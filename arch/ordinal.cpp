#include "arch/ordinal.hpp"

#include <algorithm>
#include <cmath>

namespace sfpusim {
namespace {

// Both directions go through a double's bits, whose exponent and leading fraction bits count a dtype's values.
constexpr uint64_t least_normal_double = std::bit_cast<uint64_t>(0x1p-126);

int spare_bits(DType dtype) { return 52 - fraction_bits(dtype); }

}  // namespace

int64_t ordinal_from(double value, DType dtype) {
  if (is_integer(dtype)) return static_cast<int64_t>(std::ceil(std::clamp(value, -0x1p53, 0x1p53)));
  const auto bits = std::bit_cast<uint64_t>(std::min(std::abs(value), 0x1p128));
  if (bits < least_normal_double) return value > 0 ? 1 : 0;
  const uint64_t rounding = value > 0 ? (uint64_t{1} << spare_bits(dtype)) - 1 : 0;
  const auto magnitude = static_cast<int64_t>((bits - least_normal_double + rounding) >> spare_bits(dtype)) + 1;
  return value > 0 ? magnitude : -magnitude;
}

double value_at(int64_t ordinal, DType dtype) {
  if (is_integer(dtype) || ordinal == 0) return static_cast<double>(ordinal);
  const auto steps = static_cast<uint64_t>(std::abs(ordinal) - 1);
  const auto magnitude = std::bit_cast<double>(least_normal_double + (steps << spare_bits(dtype)));
  return ordinal > 0 ? magnitude : -magnitude;
}

}  // namespace sfpusim
