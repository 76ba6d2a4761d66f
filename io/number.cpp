#include "io/number.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <limits>

#include "base/error.hpp"
#include "base/names.hpp"

namespace sfpusim {
namespace {

bool is_digit(char c) { return c >= '0' && c <= '9'; }

template <class Float>
std::optional<double> parse_float(std::string_view text, std::chars_format format) {
  Float value = 0;
  const auto [next, error] = std::from_chars(text.data(), text.data() + text.size(), value, format);
  if (error != std::errc() || next != text.data() + text.size()) return std::nullopt;
  return static_cast<double>(value);
}

/// from_chars refuses what overflows or underflows its type. The wider type turns that into infinity or zero.
std::optional<double> parse_magnitude(std::string_view text, std::chars_format format) {
  if (text.starts_with('-')) return std::nullopt;
  const std::optional<double> value = parse_float<double>(text, format);
  return value ? value : parse_float<long double>(text, format);
}

std::optional<double> parse_word(std::string_view text) {
  const std::string word = lower_case(text);
  if (word == "inf" || word == "infinity" || word == "\u221e") return std::numeric_limits<double>::infinity();
  if (word == "nan" || word == "nan(ind)") return std::numeric_limits<double>::quiet_NaN();
  if (word == "true") return 1;
  if (word == "false") return 0;
  return std::nullopt;
}

bool has_hex_prefix(std::string_view text) { return text.starts_with("0x") || text.starts_with("0X"); }

std::optional<double> parse_unsigned(std::string_view text) {
  if (text.empty()) return std::nullopt;
  if (has_hex_prefix(text)) {
    if (text.find_first_of("pP") == std::string_view::npos) return std::nullopt;
    return parse_magnitude(text.substr(2), std::chars_format::hex);
  }
  if (!is_digit(text[0]) && text[0] != '.') return parse_word(text);
  if (text.ends_with('f') && text.find('.') != std::string_view::npos) text.remove_suffix(1);
  return parse_magnitude(text, std::chars_format::general);
}

/// How far a float pattern moves up to become fp32 bits.
int pattern_shift(std::span<const Number> numbers, int longest, std::optional<DType> dtype) {
  const bool wide_dtype = dtype && is_32_bit(*dtype);
  if (longest < 4) return wide_dtype ? 0 : 16;
  if (longest == 4) return 16;
  if (!wide_dtype && std::ranges::any_of(numbers, [](const Number& n) { return n.hex_digits == 4; })) {
    fail(ErrorKind::input, "bit patterns of 4 hex digits (bfloat16) and of {} (float32) are mixed; use one width",
         longest);
  }
  return 0;
}

uint32_t float_word(double value, Element element) {
  if (element == Element::bfloat16 && std::isfinite(value)) value = round_to(value, DType::bfloat16);
  return bits_of(static_cast<float>(value));
}

Array float_words(std::span<const Number> numbers, Shape shape, Element element, int shift) {
  Words words(numbers.size());
  std::ranges::transform(numbers, words.begin(), [&](const Number& n) {
    return n.hex_digits != 0 ? static_cast<uint32_t>(n.value) << shift : float_word(n.value, element);
  });
  return {std::move(shape), element, std::move(words)};
}

Array doubles(std::span<const Number> numbers, Shape shape, Element precision, std::optional<DType> dtype) {
  Doubles values(numbers.size());
  std::ranges::transform(numbers, values.begin(), [&](const Number& n) -> double {
    if (n.hex_digits != 0) return value_of(static_cast<uint32_t>(n.value), dtype.value_or(DType::uint32));
    return n.whole || precision == Element::float64 ? n.value : float_of(float_word(n.value, precision));
  });
  return {std::move(shape), std::move(values)};
}

}  // namespace

std::optional<Number> parse_pattern(std::string_view digits) {
  uint32_t bits = 0;
  const auto [next, error] = std::from_chars(digits.data(), digits.data() + digits.size(), bits, 16);
  if (error != std::errc() || next != digits.data() + digits.size() || digits.size() > 8) return std::nullopt;
  return Number{.value = static_cast<double>(bits), .hex_digits = static_cast<int>(digits.size())};
}

std::optional<Number> parse_number(std::string_view text) {
  if (has_hex_prefix(text)) {
    if (const auto pattern = parse_pattern(text.substr(2))) return pattern;
  }
  const bool negative = text.starts_with('-');
  if (negative || text.starts_with('+')) text.remove_prefix(1);
  const std::optional<double> magnitude = parse_unsigned(text);
  if (!magnitude) return std::nullopt;
  return Number{.value = negative ? -*magnitude : *magnitude, .whole = std::ranges::all_of(text, is_digit)};
}

Array to_array(std::span<const Number> numbers, Shape shape, Element precision, std::optional<DType> dtype) {
  int longest = 0;
  bool all_patterns = true;
  bool needs_double = false;
  for (const Number& n : numbers) {
    longest = std::max(longest, n.hex_digits);
    all_patterns = all_patterns && n.hex_digits != 0;
    needs_double = needs_double || (n.whole && std::abs(n.value) <= 0x1p32 && static_cast<float>(n.value) != n.value);
  }
  if (longest != 0 && !(dtype && is_integer(*dtype))) {
    const int shift = pattern_shift(numbers, longest, dtype);
    const bool narrow = precision == Element::bfloat16 || all_patterns;
    return float_words(numbers, std::move(shape), narrow && shift != 0 ? Element::bfloat16 : Element::float32, shift);
  }
  if (longest != 0 || precision == Element::float64 || (precision == Element::float32 && needs_double)) {
    return doubles(numbers, std::move(shape), precision, dtype);
  }
  return float_words(numbers, std::move(shape), precision, 0);
}

}  // namespace sfpusim
