#include "io/text/table.hpp"

#include <algorithm>
#include <utility>
#include <vector>

#include "base/names.hpp"
#include "io/errors.hpp"
#include "io/text/cells.hpp"
#include "io/text/rows.hpp"

namespace sfpusim::text_input {
namespace {

void keep_columns(Table& table, size_t first, size_t count) {
  Cells kept;
  for (size_t at = first; at < table.values.size(); at += table.width) {
    kept.insert(kept.end(), table.values.data() + at, table.values.data() + at + count);
  }
  table.values = std::move(kept);
  if (!table.header.empty()) table.header = Cells(table.header.data() + first, table.header.data() + first + count);
  table.width = count;
}

bool is_whole(std::string_view cell) { return !cell.empty() && std::ranges::all_of(cell, is_digit); }

/// Names may be whole numbers: pandas' own are 0, 1, 2. It writes each float with a point or an exponent, which is the
/// only sign of such a header, so either reading is told.
void settle_numbered_header(const Source& source, Table& table) {
  const auto first = std::span(table.values).first(table.width);
  const auto below = std::span(table.values).subspan(table.width);
  if (!table.header.empty() || below.empty() || !std::ranges::all_of(first, is_whole)) return;
  const bool numbered = counts_up(first.data(), table.width, 1, 0);
  const bool floats =
      std::ranges::all_of(below, [](std::string_view cell) { return cell.find_first_of(".,eEnN") != npos; });
  const bool pointed_whole = std::ranges::any_of(below, [](std::string_view cell) { return cell.ends_with(".0"); });
  if (numbered && floats && (table.width >= 3 || pointed_whole) && table.rows() + pointed_whole >= 3) {
    source.warn(first[0], "this row is taken for pandas' header and left out; if it is data, write 0.0 for its 0");
    table.header.assign(first.begin(), first.end());
    table.values = Cells(below.begin(), below.end());
  } else if (numbered || floats) {
    source.warn(first[0],
                "this row is read as data, but may be a header such as pandas writes; if it is one, remove it");
  }
}

bool first_column_counts(const Table& table) {
  return counts_up(table.values.data(), table.rows(), table.width, table.values[0] == "1" ? 1 : 0);
}

/// A list in Markdown has a point after each number.
bool may_number_rows(const Table& table) {
  Table bare{.width = 1};
  for (size_t at = 0; at < table.values.size(); at += table.width) bare.values.push_back(trim(table.values[at], "."));
  return first_column_counts(bare);
}

bool starts_with_index(const Table& table) {
  static constexpr std::string_view names[] = {"",    "#",  "i",   "j",   "id",     "idx",     "index",     "no",
                                               "no.", "nr", "row", "col", "column", "element", "unnamed: 0"};
  if (table.width < 2) return false;
  const bool counts = first_column_counts(table);
  if (table.index_implied && counts && table.rows() > 1) return true;
  if (table.header.empty() || std::ranges::count(names, lower_case(table.header[0])) == 0) return false;
  if (table.header[0].empty() && !counts && table.header[1].empty()) return false;
  for (size_t at = 0; at < table.values.size(); at += table.width) {
    if (!is_whole(table.values[at])) return false;
  }
  return true;
}

void pick_column(Table& table, std::string_view name, const Source& source) {
  auto found = std::ranges::find(table.header, name);
  if (found == table.header.end()) found = std::ranges::find(table.header, lower_case(name), lower_case);
  if (found == table.header.end()) {
    const std::vector<std::string> names(table.header.begin(), table.header.end());
    fail(ErrorKind::input, "{}: no column of numbers is named '{}'; {}", source.name, name,
         names.empty() ? "it has no header" : "it has " + join(names));
  }
  keep_columns(table, found - table.header.begin(), 1);
}

std::vector<Number> numbers_of(const Source& source, const Table& table, bool bare_patterns) {
  if (!bare_patterns) return parse_cells(source, table.values);
  std::vector<Number> numbers;
  for (const std::string_view cell : table.values) numbers.push_back(parse_bare_pattern(cell).value_or(Number{}));
  return numbers;
}

}  // namespace

Array read_table(const Source& source, std::string_view column, std::optional<DType> dtype) {
  const Lines lines = split_lines(source);
  const TableLayout layout = find_layout(source, lines, dtype);
  if (layout.columns.empty()) {
    if (lines.lines.empty()) fail(ErrorKind::input, "{}: it holds no numbers", source.name);
    source.refuse_not_number(trim(lines.lines.back().body));
  }
  Table table = read_rows(source, layout, lines);
  if (table.values.empty()) fail(ErrorKind::input, "{}: it holds no numbers", source.name);
  settle_numbered_header(source, table);
  if (!column.empty()) pick_column(table, column, source);
  for (; starts_with_index(table); table.index_implied = false) keep_columns(table, 1, table.width - 1);
  if (table.width > 1 && table.rows() > 2 && may_number_rows(table)) {
    source.warn(table.values[0], "the first column is read as data, but may number the rows; if it does, remove it");
  }

  const std::vector<Number> numbers = numbers_of(source, table, layout.bare_patterns);
  const Shape shape = table.rows() == 1 || table.width == 1 ? Shape{numbers.size()} : Shape{table.rows(), table.width};
  return naming_errors(source.name, [&] { return to_array(numbers, shape, Element::float64, dtype); });
}

}  // namespace sfpusim::text_input
