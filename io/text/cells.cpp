#include "io/text/cells.hpp"

#include <algorithm>

#include "base/names.hpp"

namespace sfpusim::text_input {
namespace {

/// "1,234,567" without its marks; none if they do not stand every three digits.
std::optional<std::string> without_grouping(std::string_view digits, std::string_view marks) {
  const size_t first = digits.find_first_of(marks);
  if (first == npos) return std::string(digits);
  if (first == 0 || first > 3 || digits[0] == '0' || (digits.size() - first) % 4 != 0) return std::nullopt;
  std::string plain(digits.substr(0, first));
  for (size_t at = first; at < digits.size(); at += 4) {
    if (digits[at] != digits[first]) return std::nullopt;
    plain += digits.substr(at + 1, 3);
  }
  return std::ranges::all_of(plain, is_digit) ? std::optional(plain) : std::nullopt;
}

char decimal_mark(const Source& source, std::span<const std::string_view> cells) {
  const auto with_comma = std::ranges::find_if(cells, [](std::string_view cell) { return contains(cell, ","); });
  if (with_comma == cells.end()) return '.';
  for (const std::string_view cell : cells) {
    const bool by_point = parse_cell(cell, '.').has_value();
    if (by_point != parse_cell(cell, ',').has_value()) return by_point ? '.' : ',';
  }
  source.refuse(*with_comma, fmt::format("'{}' is ambiguous: it may have a decimal comma or a thousands separator; "
                                         "save the numbers with decimal points and no grouping",
                                         *with_comma));
}

}  // namespace

std::optional<Number> parse_cell(std::string_view cell, char point) {
  if (cell.find_first_of(point == '.' ? ", '" : ",. '") == npos) return parse_number(cell);
  if (cell.starts_with(',') || cell.ends_with(',')) return std::nullopt;  // There it can only be a separator.
  const size_t sign = cell.find_first_of("+-") == 0 ? 1 : 0;
  const size_t mark = std::min(cell.find(point), cell.size());
  const auto digits = without_grouping(cell.substr(sign, mark - sign), point == '.' ? ", '" : ". '");
  if (!digits) return std::nullopt;
  std::string plain = std::string(cell.substr(0, sign)) + *digits;
  if (mark < cell.size()) plain.append(".").append(cell.substr(mark + 1));
  return parse_number(plain);
}

std::optional<Number> parse_bare_pattern(std::string_view cell) {
  const bool shaped = cell.size() == 4 || cell.size() == 8 || std::ranges::all_of(cell, is_digit);
  return shaped ? parse_pattern(cell) : std::nullopt;
}

bool are_bare_patterns(std::span<const std::string_view> words) {
  size_t patterns = 0;
  size_t others = 0;
  bool proven = false;
  for (const std::string_view word : words) {
    const bool pattern = (word.size() == 4 || word.size() == 8) && parse_pattern(word);
    const bool decimal = parse_number(word).has_value();
    if (decimal && !parse_bare_pattern(word)) return false;
    patterns += pattern ? 1 : 0;
    others += decimal && !pattern && word != "0" ? 1 : 0;
    proven = proven || (pattern && !decimal && std::ranges::any_of(word, is_digit) && lower_case(word) != "bf16");
  }
  return proven && patterns >= others;
}

std::vector<Number> parse_cells(const Source& source, std::span<const std::string_view> cells) {
  const char point = decimal_mark(source, cells);
  std::vector<Number> numbers;
  numbers.reserve(cells.size());
  for (const std::string_view cell : cells) {
    const std::optional<Number> number = parse_cell(cell, point);
    if (!number) source.refuse(cell, "decimal points and decimal commas are mixed in this file");
    numbers.push_back(*number);
  }
  return numbers;
}

}  // namespace sfpusim::text_input
