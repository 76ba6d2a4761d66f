#include "verify/explain/printed.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <cstdlib>
#include <filesystem>

#include "io/tensor_file.hpp"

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

Printed at_least_usual(const Printed& printed) {
  return {std::max(printed.decimals, usual.decimals), std::max(printed.digits, usual.digits)};
}

/// A typed 0.25 is meant exactly, but a 0.2500 was copied from a print-out.
bool has_printed_number(std::string_view list) {
  for (size_t at = list.find('.'); at != std::string_view::npos; at = list.find('.', at + 1)) {
    if (std::min(list.find_first_not_of("0123456789", at + 1), list.size()) - at > usual.decimals) return true;
  }
  return false;
}

/// An input's decimals, if it is a print-out. A pipe cannot be read again.
std::optional<Array> written_input(const Input& input, const Array& given) {
  if (input.data) return std::nullopt;
  if (input.spec.starts_with("values:")) return has_printed_number(input.spec) ? std::optional(given) : std::nullopt;
  std::error_code ignored;
  if (input.spec.starts_with("/dev/") || !std::filesystem::is_regular_file(split_member(input.spec).first, ignored)) {
    return std::nullopt;
  }
  const WrittenTensor written = read_as_written(input.spec, input.dtype);
  return written.decimal_text ? std::optional(written.values.reshaped(given.shape())) : std::nullopt;
}

Array moved_by_error(const Array& values, const Printed& printed, double sign) {
  Doubles ends(values.size());
  values.read(0, ends);
  for (double& end : ends) end += std::isfinite(end) ? sign * printing_error(printed, end) : 0;
  return {values.shape(), std::move(ends)};
}

}  // namespace

std::vector<std::vector<Array>> printed_input_ends(const Prepared& prepared) {
  constexpr size_t most_ends = 8;
  std::vector<std::vector<Array>> ends{prepared.given};
  for (size_t i = 0; i < prepared.given.size() && ends.size() < most_ends; ++i) {
    const std::optional<Array> written = written_input(prepared.resolved.inputs[i], prepared.given[i]);
    const std::optional<Printed> printed =
        written ? printed_precision(*written, prepared.op.graph.inputs[i].dtype, true) : std::nullopt;
    if (!written || !printed) continue;
    std::vector<std::vector<Array>> more;
    for (const double sign : {-1.0, 1.0}) {
      const Array end = moved_by_error(*written, at_least_usual(*printed), sign);
      for (const std::vector<Array>& inputs : ends) more.emplace_back(inputs)[i] = end;
    }
    ends = std::move(more);
  }
  if (ends.size() == 1) ends.clear();
  return ends;
}

bool holds_all(DType dtype, const Array& values) {
  const DType format = is_block_float(dtype) ? DType::bfloat16 : dtype;
  for (size_t i = 0; i < values.size(); ++i) {
    const double value = values[i];
    if (std::isfinite(value) && round_to(value, format) != value) return false;
  }
  return true;
}

std::optional<Printed> printed_precision(const Array& values, DType dtype, bool text) {
  if (text && is_integer(dtype)) return std::nullopt;
  const bool held = holds_all(dtype, values);
  if (held && !text &&
      (dtype != DType::float32 || holds_all(DType::bfloat16, values) || holds_all(DType::int32, values))) {
    return std::nullopt;
  }
  Printed most;
  size_t seen = 0;
  for (size_t i = 0; i < values.size(); ++i) {
    const double value = values[i];
    if (value == 0 || !std::isfinite(value)) continue;
    const Printed one =
        values.element() == Element::float64 ? shortest_text(value) : shortest_text(static_cast<float>(value));
    const bool short_text = text && one.decimals > 0 && one.decimals <= suspicious_digits;
    if (one.digits > (held ? suspicious_digits : most_digits) && !short_text) return std::nullopt;
    most = {std::max(most.decimals, one.decimals), std::max(most.digits, one.digits)};
    ++seen;
  }
  return seen >= enough_values && !(held && text) ? most : at_least_usual(most);
}

double printing_error(const Printed& printed, double value) {
  // Fixed notation limits the decimals and scientific notation the digits; the other limit is then the tighter one.
  const double by_digits =
      value == 0 ? 0 : std::pow(10.0, std::floor(std::log10(std::abs(value))) + 1 - printed.digits);
  return (std::max(std::pow(10.0, -printed.decimals), by_digits) + spacing(value, DType::float32)) / 2;
}

}  // namespace sfpusim::explainer
