#include "arch/format.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>

#include "base/names.hpp"
#include "base/unqualified.hpp"

namespace sfpusim {
namespace {

/// The weight of the last fraction bit for a value of this size, with the exponent held to fp32's normal range.
double last_place(double value, DType dtype) {
  const auto field = static_cast<int>((std::bit_cast<uint64_t>(value) >> 52) & 0x7ff);
  const int exponent = std::clamp(field - 1023, -126, 127) - fraction_bits(dtype);
  return std::bit_cast<double>(static_cast<uint64_t>(exponent + 1023) << 52);
}

}  // namespace

std::string_view name(DType dtype) {
  constexpr std::array names{"bfloat16", "float32", "bfloat8_b", "bfloat4_b", "int32", "uint32", "uint16"};
  return names.at(static_cast<size_t>(dtype));
}

std::string_view name(DstFormat format) {
  constexpr std::array names{"bf16", "fp16", "uint16", "fp32", "int32"};
  return names.at(static_cast<size_t>(format));
}

std::string_view name(Fidelity fidelity) {
  constexpr std::array names{"lofi", "hifi2", "hifi3", "hifi4"};
  return names.at(static_cast<size_t>(fidelity) - 1);
}

DType parse_dtype(std::string_view text) {
  return parse_name<DType>(unqualified(text), "dtype", "bfloat16, float32, bfloat8_b, bfloat4_b, int32, uint32, uint16",
                           {{"bfloat16", DType::bfloat16},
                            {"bf16", DType::bfloat16},
                            {"float32", DType::float32},
                            {"fp32", DType::float32},
                            {"bfloat8_b", DType::bfloat8_b},
                            {"bfp8_b", DType::bfloat8_b},
                            {"bfloat8", DType::bfloat8_b},
                            {"bfp8", DType::bfloat8_b},
                            {"bf8_b", DType::bfloat8_b},
                            {"bf8", DType::bfloat8_b},
                            {"bfloat4_b", DType::bfloat4_b},
                            {"bfp4_b", DType::bfloat4_b},
                            {"bfloat4", DType::bfloat4_b},
                            {"bfp4", DType::bfloat4_b},
                            {"bf4_b", DType::bfloat4_b},
                            {"bf4", DType::bfloat4_b},
                            {"int32", DType::int32},
                            {"uint32", DType::uint32},
                            {"uint16", DType::uint16}});
}

DstFormat parse_dst_format(std::string_view text) {
  return parse_name<DstFormat>(text, "Dst format", "bf16, fp16, uint16, fp32, int32",
                               {{"bf16", DstFormat::bf16},
                                {"fp16", DstFormat::fp16},
                                {"uint16", DstFormat::uint16},
                                {"fp32", DstFormat::fp32},
                                {"int32", DstFormat::int32}});
}

Fidelity parse_fidelity(std::string_view text) {
  return parse_name<Fidelity>(
      unqualified(text), "fidelity", "lofi, hifi2, hifi3, hifi4",
      {{"lofi", Fidelity::lofi}, {"hifi2", Fidelity::hifi2}, {"hifi3", Fidelity::hifi3}, {"hifi4", Fidelity::hifi4}});
}

double round_to(double value, DType dtype) {
  if (dtype == DType::int32) return std::clamp(std::nearbyint(value), -0x1p31, 0x1p31 - 1);
  if (is_integer(dtype)) return std::clamp(std::nearbyint(value), 0.0, dtype == DType::uint16 ? 65535 : 0x1p32 - 1);
  const double infinity = std::copysign(std::numeric_limits<double>::infinity(), value);
  if (std::abs(value) >= 0x1p128) return infinity;
  // Adding 1.5 x 2^52 last places makes the host's own adder round at that place.
  const double shift = 0x1.8p52 * last_place(value, dtype);
  const double rounded = std::copysign((value + shift) - shift, value);
  return std::abs(rounded) >= 0x1p128 ? infinity : rounded;
}

double spacing(double value, DType dtype) { return is_integer(dtype) ? 1 : last_place(round_to(value, dtype), dtype); }

}  // namespace sfpusim
