#include "verify/explain/printed.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <cstdlib>

namespace sfpusim::explainer {
namespace {

/// Nine digits pin down any float32.
constexpr int most_digits = 8;

/// Float32 values that all happen to be this short were read from decimals.
constexpr int suspicious_digits = 6;

/// Among fewer values, all might happen to end in zeros.
constexpr size_t enough_values = 8;

/// What PyTorch prints: 0.3730, 1.7014e+38.
constexpr Printed usual{4, 5};

template <class Float>
Printed shortest_text(Float value) {
  std::array<char, 32> text{};
  std::to_chars(text.data(), &text.back(), std::abs(value), std::chars_format::scientific);
  const char* mark = std::ranges::find(text, 'e');
  const int digits = std::max(1, static_cast<int>(mark - text.data()) - 1);
  return {digits - 1 - static_cast<int>(std::strtol(mark + 1, nullptr, 10)), digits};
}

}  // namespace

bool holds_all(DType dtype, const Array& values) {
  const DType format = is_block_float(dtype) ? DType::bfloat16 : dtype;
  for (size_t i = 0; i < values.size(); ++i) {
    const double value = values[i];
    if (std::isfinite(value) && round_to(value, format) != value) return false;
  }
  return true;
}

std::optional<Printed> printed_precision(const Array& values, DType dtype) {
  const bool held = holds_all(dtype, values);
  if (held && (dtype != DType::float32 || holds_all(DType::bfloat16, values) || holds_all(DType::int32, values))) {
    return std::nullopt;
  }
  Printed most;
  size_t seen = 0;
  for (size_t i = 0; i < values.size(); ++i) {
    const double value = values[i];
    if (value == 0 || !std::isfinite(value)) continue;
    const Printed one =
        values.element() == Element::float64 ? shortest_text(value) : shortest_text(static_cast<float>(value));
    if (one.digits > (held ? suspicious_digits : most_digits)) return std::nullopt;
    most = {std::max(most.decimals, one.decimals), std::max(most.digits, one.digits)};
    ++seen;
  }
  if (seen >= enough_values) return most;
  return Printed{std::max(most.decimals, usual.decimals), std::max(most.digits, usual.digits)};
}

double printing_error(const Printed& printed, double value) {
  // Fixed notation limits the decimals and scientific notation the digits; the other limit is then the tighter one.
  const double by_digits =
      value == 0 ? 0 : std::pow(10.0, std::floor(std::log10(std::abs(value))) + 1 - printed.digits);
  return (std::max(std::pow(10.0, -printed.decimals), by_digits) + spacing(value, DType::float32)) / 2;
}

}  // namespace sfpusim::explainer
