#include "io/text/layout.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <span>
#include <utility>

#include "io/text/cells.hpp"

namespace sfpusim::text_input {
namespace {

using Sample = std::span<const Line>;

Sample first_lines(const std::vector<Line>& lines) {
  size_t count = 0;
  for (size_t bytes = 0; count < lines.size() && (count < 20 || bytes < 200'000); ++count) {
    bytes += lines[count].whole.size();
  }
  return {lines.data(), count};
}

bool holds_bare_patterns(Sample sample) {
  constexpr std::string_view separators = " \t,;|\"";
  std::vector<std::string_view> words;
  for (const Line& line : sample) {
    for (std::string_view rest = trim(line.body, separators); !rest.empty() && words.size() < 100'000;) {
      words.push_back(rest.substr(0, rest.find_first_of(separators)));
      rest = trim(rest.substr(words.back().size()), separators);
    }
  }
  return are_bare_patterns(words);
}

/// How many characters of the line are in numbers if it is split at `separator`.
size_t numeric_length(const TableLayout& layout, std::string_view line, char separator) {
  // "1 234" and "1,234" are one number only beside another.
  const bool separated = line.find(separator) != npos;
  if (!separated && trim(line).find_first_of(" ,") != npos && !line.starts_with('"')) return 0;
  const std::vector<std::string_view> cells = split_cells(line.substr(0, 10'000), separator);
  const std::vector<size_t> columns = layout.number_columns(cells);
  if (separator == ' ' && 2 * columns.size() <= cells.size() && contains(line, ",")) return 0;
  size_t length = 0;
  for (const size_t column : columns) length += cells[column].size();
  return length;
}

char find_separator(const TableLayout& layout, Sample sample) {
  char best = ' ';
  size_t most = 0;
  for (const char separator : {'\t', ';', '|', ',', ' '}) {
    size_t length = 0;
    for (const Line& line : sample) length += numeric_length(layout, line.body, separator);
    if (length > most) best = separator;
    most = std::max(most, length);
  }
  return best;
}

bool has_leading_zero(std::string_view digits) { return digits.size() > 1 && digits[0] == '0' && is_digit(digits[1]); }

/// "1,5" on each line is one column with decimal commas, or two of integers.
char settle_comma(const Source& source, const TableLayout& layout, Sample sample) {
  std::optional<Line> doubtful;
  bool decimal = false;
  size_t header_cells = 0;
  for (const Line& line : sample) {
    const std::vector<std::string_view> cells = split_cells(line.body, ',');
    if (layout.number_columns(cells).empty()) {
      if (!doubtful) header_cells = cells.size();
    } else if (contains(line.body, " ") || contains(line.body, ".") || !parse_cell(line.body, ',')) {
      return ',';
    } else if (cells.size() == 2 && !cells[0].empty() && !cells[1].empty()) {
      doubtful = doubtful.value_or(line);
      decimal = decimal || has_leading_zero(cells[1]) || cells[0] == "-0";
    }
  }
  if (!doubtful || header_cells == 2) return ',';
  if (decimal) return ';';
  source.refuse(doubtful->body,
                fmt::format("'{}' is ambiguous: it may be one number with a decimal comma, or two numbers; write a "
                            "decimal point for the first, or a header or a space after the comma for the second",
                            doubtful->body.substr(0, 40)));
}

/// Of the rows with their numbers in the same places, the kind that holds the most.
void find_model(TableLayout& layout, Sample sample) {
  std::map<std::pair<bool, std::vector<size_t>>, size_t> numbers;
  size_t most = 0;
  for (const Line& line : sample) {
    std::vector<size_t> columns = layout.number_columns(split_cells(line.body, layout.separator));
    const size_t count = numbers[{line.labelled, columns}] += columns.size();
    if (count < most || count == 0) continue;
    // A title may have a number in it, so a tie goes to the row with less before its numbers.
    const bool tied = std::exchange(most, count) == count;
    if (tied && std::pair(line.labelled, columns[0]) >= std::pair(layout.labelled, layout.columns[0])) continue;
    if (line.labelled == layout.labelled && columns == layout.columns) continue;
    layout.labelled = line.labelled;
    layout.columns = std::move(columns);
    layout.model = line;
  }
}

}  // namespace

bool TableLayout::is_number(std::string_view cell) const {
  if (bare_patterns) return parse_bare_pattern(cell).has_value();
  return parse_cell(cell, '.') || parse_cell(cell, ',');
}

std::vector<size_t> TableLayout::number_columns(const std::vector<std::string_view>& cells) const {
  std::vector<size_t> found;
  for (size_t i = 0; i < cells.size(); ++i) {
    if (is_number(cells[i])) found.push_back(i);
  }
  return found;
}

TableLayout find_layout(const Source& source, const Lines& lines, std::optional<DType> dtype) {
  const Sample sample = first_lines(lines.lines);
  TableLayout layout{.bare_patterns = holds_bare_patterns(sample)};
  layout.separator = lines.separator ? *lines.separator : find_separator(layout, sample);
  const bool settled = lines.separator || layout.bare_patterns || (dtype && is_integer(*dtype)) ||
                       split_cells(lines.last_comment, ',').size() == 2;
  if (layout.separator == ',' && !settled) layout.separator = settle_comma(source, layout, sample);
  find_model(layout, sample);
  return layout;
}

}  // namespace sfpusim::text_input
