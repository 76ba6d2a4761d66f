// Numbers as sentences and tables write them.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

namespace sfpusim {

struct Precision {
  enum class Kind : uint8_t {
    decimals,          ///< Always that many, for a column: "12.50%".
    at_most_decimals,  ///< Without trailing zeros, but with more if none of them would be non-zero: "12.5%", "0.002%".
    digits,            ///< Significant ones, though a whole part below a million is never cut: "12.5%", "1250%".
  };

  Kind kind;
  int count;
};

constexpr Precision decimals(int count) { return {Precision::Kind::decimals, count}; }
constexpr Precision at_most_decimals(int count) { return {Precision::Kind::at_most_decimals, count}; }
constexpr Precision significant(int count) { return {Precision::Kind::digits, count}; }

/// A share of 1 is "100%".
std::string percent(double share, Precision precision = at_most_decimals(1));

/// "691,200"
std::string with_commas(size_t count);

/// "1 tile", "1,024 tiles", "2 launches"
std::string counted(size_t count, std::string_view noun);

}  // namespace sfpusim
