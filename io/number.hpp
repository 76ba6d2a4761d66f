// Numbers and bit patterns as people write them.
#pragma once

#include <optional>
#include <span>
#include <string_view>

#include "arch/format.hpp"
#include "sim/tensor/array.hpp"

namespace sfpusim {

struct Number {
  double value = 0;
  int hex_digits = 0;  ///< If not 0, `value` is a bit pattern that was written with this many digits.
  bool whole = false;  ///< Written in decimal, without a point or an exponent.
};

/// "-2.5e3", "1.5f", "0x1.8p1", "nan", "-Infinity", "True", or a pattern of up to 32 bits such as "0x3f80".
std::optional<Number> parse_number(std::string_view text);

/// Hex digits without "0x".
std::optional<Number> parse_pattern(std::string_view digits);

/// Decimals are rounded to `precision`, a float element, except that no whole number loses a digit to float32.
/// Patterns are integers if `dtype` is one. Otherwise they are bfloat16 if the longest has 4 digits, float32 if it has
/// more, and as wide as `dtype` if it has fewer.
Array to_array(std::span<const Number> numbers, Shape shape, Element precision, std::optional<DType> dtype);

}  // namespace sfpusim
