#include "io/text/rows.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "base/names.hpp"

namespace sfpusim::text_input {
namespace {

/// How CSV writers keep a row of one empty cell from being a blank line.
constexpr std::string_view empty_cell = R"("")";

/// Text such as "1.5x", "40%" or "n/a", which must not pass for a title or a note.
bool is_damaged_number(std::string_view cell) {
  static constexpr std::string_view gaps[] = {"n/a", "na", "null", "none", "?"};
  const std::string_view digits = trim(cell, "+-.$(");
  const bool fullwidth = cell >= "\uff10" && cell < "\uff1a";
  if (fullwidth || std::ranges::count(gaps, lower_case(cell)) != 0) return true;
  if (cell.starts_with('#') && cell.size() > 1) return true;
  if (digits.empty() || !is_digit(digits[0]) || contains(cell, " ")) return false;
  const auto points = std::ranges::count(cell, '.');
  const bool is_date = points == 2 && cell.size() == 10;
  return !is_date && cell.find_first_of(":/") == npos && (points > 0 || cell.ends_with('%') || cell.starts_with("0x"));
}

class TableReader {
 public:
  TableReader(const Source& source, const TableLayout& layout)
      : source_(source), layout_(layout), model_(split_cells(layout.model.body, layout.separator)) {}

  Table read(const Lines& lines) {
    table_.width = layout_.columns.size();
    if (!lines.last_comment.empty()) header_ = split_cells(lines.last_comment, layout_.separator);
    bool in_table = false;  // The line before is a row, or could be the header.
    for (const Line& line : lines.lines) {
      const Cells cells = split_cells(line.body, layout_.separator);
      const std::vector<size_t> columns = layout_.number_columns(cells);
      refuse_if_cut(cells, columns.size());
      const size_t before = table_.values.size();
      if (table_.values.empty()) {
        add_leading(line, cells, columns);
      } else {
        add_following(line, cells, columns, &line == &lines.lines.back());
      }
      const bool has_values = table_.values.size() > before;
      if (has_values && in_table) warn_of_empty_row(line.empty_row, true);
      in_table = has_values || (before == 0 && !line.labelled && cells.size() == model_.size());
      open_list_ = table_.values.empty() || (open_list_ && line.body.ends_with(','));
    }
    if (table_.values.size() == table_.width) refuse_text_among_numbers();
    if (in_table) warn_of_empty_row(lines.empty_row, false);
    name_columns();
    warn_of_lost_column();
    return std::move(table_);
  }

 private:
  /// Up to the first row of values.
  void add_leading(const Line& line, const Cells& cells, const std::vector<size_t>& columns) {
    const bool hex_title = lower_case(line.whole) == "bf16";
    if (is_row(line, columns) && !hex_title) {
      refuse_lost_first_value();
      add_row(cells, columns);
    } else if (hex_title || line.whole == empty_cell || is_numbered_header(cells, columns) ||
               is_title(line, cells, columns)) {
      second_title_ = !title_.empty() && !line.after_gap && !line.labelled;
      title_ = line.whole;
      header_ = split_cells(line.whole, layout_.separator);
    } else {
      refuse_row(line, cells, columns);
    }
  }

  void add_following(const Line& line, const Cells& cells, const std::vector<size_t>& columns, bool last) {
    const bool all_numbers = columns.size() + (line.body.ends_with(',') ? 1 : 0) == cells.size();
    if (is_row(line, columns)) {
      add_row(cells, columns);
    } else if (is_note(line, cells, columns)) {
      table_.index_implied = table_.index_implied || contains(line.whole, "dtype: ");
    } else if (last && open_list_ && all_numbers) {
      add_row(cells, columns);  // The short last line of one list that was wrapped.
      table_.width = 1;
      header_.clear();
    } else {
      refuse_row(line, cells, columns);
    }
  }

  [[nodiscard]] bool is_row(const Line& line, const std::vector<size_t>& columns) const {
    return columns == layout_.columns && (line.labelled == layout_.labelled || !line.labelled || columns.size() > 1);
  }

  void add_row(const Cells& cells, const std::vector<size_t>& columns) {
    for (const size_t column : columns) table_.values.push_back(cells[column]);
    if (columns.empty() || columns.size() == cells.size()) return;
    for (size_t i = columns[0]; i < cells.size(); ++i) {
      const bool numeric_text = cells[i].find_first_of("0123456789") != npos && is_damaged_number(cells[i]);
      if (numeric_text && !layout_.is_number(cells[i])) source_.refuse_not_number(cells[i]);
    }
  }

  /// Above one column, a damaged first value passes for the header, unless it is empty or a header comes before it.
  void refuse_lost_first_value() const {
    if (table_.width != 1) return;
    const std::string_view last_word = title_.substr(title_.rfind(' ') + 1);
    if (title_ == empty_cell || (second_title_ && layout_.is_number(last_word) && contains(last_word, "."))) {
      source_.refuse_not_number(trim(title_, "\""));
    }
  }

  /// pandas names columns 0, 1, 2 and so on, and leaves the column of row numbers without a name.
  [[nodiscard]] bool is_numbered_header(const Cells& cells, const std::vector<size_t>& columns) const {
    return !columns.empty() && columns.size() + 1 == table_.width && (columns[0] > 0 || layout_.separator == ' ') &&
           columns.back() - columns[0] + 1 == columns.size() && counts_up(&cells[columns[0]], columns.size(), 1, 0);
  }

  [[nodiscard]] bool starts_with_text(const Cells& cells) const {
    const auto first = std::ranges::find_if_not(cells, &std::string_view::empty);
    return first != cells.end() && !layout_.is_number(*first) && !is_damaged_number(*first);
  }

  [[nodiscard]] bool is_title(const Line& line, const Cells& cells, const std::vector<size_t>& columns) const {
    if (line.labelled && !layout_.labelled) return true;
    const auto filled = cells.size() - std::ranges::count(cells, std::string_view());
    if (layout_.separator == ' ' && filled != table_.width && filled > 2 * columns.size()) return true;
    if (line.labelled && columns.size() <= 1) return true;
    // Text and then a number in each place but one is a row with a damaged value.
    return starts_with_text(cells) && (columns.size() < 2 || columns.size() + 1 != table_.width);
  }

  /// Below the first row, a lone word is more likely a damaged value than a note, so a note needs some sign of it.
  [[nodiscard]] bool is_note(const Line& line, const Cells& cells, const std::vector<size_t>& columns) const {
    if (split_cells(line.whole, layout_.separator) == header_) return true;
    if (!is_title(line, cells, columns) || (line.labelled && layout_.labelled && !columns.empty())) return false;
    const bool sentence =
        columns.empty() && cells.size() != table_.width + layout_.columns[0] && contains(line.whole, " ");
    return line.after_gap || sentence || line.whole.find_first_of(":=[") != npos;
  }

  void refuse_if_cut(const Cells& cells, size_t numbers) const {
    if (numbers == cells.size()) return;
    const auto cut = std::ranges::find_if(cells, is_ellipsis);
    if (cut != cells.end() && (numbers != 0 || cut == cells.begin())) source_.refuse_cut(*cut);
  }

  [[noreturn]] void refuse_row(const Line& line, const Cells& cells, const std::vector<size_t>& columns) const {
    for (const size_t column : layout_.columns) {
      if (column < cells.size() && !layout_.is_number(cells[column])) source_.refuse_not_number(cells[column]);
    }
    // This row may be the sound one, and the model have the gap.
    for (const size_t column : columns) {
      if (column < model_.size() && !layout_.is_number(model_[column])) source_.refuse_not_number(model_[column]);
    }
    source_.refuse(line.whole, fmt::format("this row has {} value{}, but line {} has {}", columns.size(),
                                           columns.size() == 1 ? "" : "s", source_.line_of(layout_.model.whole),
                                           layout_.columns.size()));
  }

  /// One row cannot show that a column is all text or all empty.
  void refuse_text_among_numbers() const {
    const Cells& cells = model_;
    for (size_t i = 0; i < cells.size(); ++i) {
      const bool label = i < layout_.columns[0] && cells[i].find_first_of("0123456789-+.") != 0;
      const bool trailing = cells[i].empty() && i > layout_.columns.back();
      if (!label && !trailing && !layout_.is_number(cells[i])) source_.refuse_not_number(cells[i]);
    }
  }

  /// CSV writers leave a NaN's cell empty, and in a table of one column that makes a blank line.
  void warn_of_empty_row(std::optional<std::string_view> row, bool values_follow) {
    if (!row || (row->empty() && !(values_follow && model_.size() == 1)) || std::exchange(warned_of_row_, true)) return;
    source_.warn(*row, "an empty row is left out; write nan if values are missing there");
  }

  /// A column of text is passed over in silence, but not one that is empty or ends in a number.
  void warn_of_lost_column() const {
    const size_t border = layout_.separator == '|' ? 1 : 0;
    for (size_t i = border; i < model_.size(); ++i) {
      const std::string_view cell = model_[i];
      const bool named = i < header_.size() && !header_[i].empty();
      if (cell.empty() && (named || i < layout_.columns.back())) {
        return source_.warn(
            cell,
            fmt::format("column {} is empty and is left out; write nan if values are missing there", i + 1 - border));
      }
      if (!layout_.is_number(cell) && layout_.is_number(cell.substr(cell.find_last_of(" \t>") + 1))) {
        return source_.warn(cell,
                            fmt::format("column {} is left out, since '{}' is not a number", i + 1 - border, cell));
      }
    }
  }

  void name_columns() {
    const size_t cells = model_.size();
    if (!header_.empty() && header_.size() + 1 == cells && layout_.columns.back() + 1 == cells) {
      header_.insert(header_.begin(), "(first)");  // R and pandas print no name above the row numbers.
      table_.index_implied = true;
    }
    if (header_.size() <= layout_.columns.back() || header_.size() > cells + 1) return;
    for (const size_t column : layout_.columns) table_.header.push_back(header_[column]);
  }

  const Source& source_;
  const TableLayout& layout_;
  Cells model_;
  Table table_;
  Cells header_;
  std::string_view title_;     ///< The line that the header came from.
  bool second_title_ = false;  ///< The header comes straight after another line of text.
  bool warned_of_row_ = false;
  bool open_list_ = true;  ///< Every row so far ends with a comma.
};

}  // namespace

Table read_rows(const Source& source, const TableLayout& layout, const Lines& lines) {
  return TableReader(source, layout).read(lines);
}

bool counts_up(const std::string_view* cells, size_t count, size_t stride, size_t start) {
  for (size_t i = 0; i < count; ++i) {
    if (cells[i * stride] != std::to_string(start + i)) return false;
  }
  return true;
}

}  // namespace sfpusim::text_input
