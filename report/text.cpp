#include "report/text.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace sfpusim {
namespace {

/// Characters, not bytes.
size_t width_of(std::string_view text) {
  return std::count_if(text.begin(), text.end(), [](char c) { return (c & 0xc0) != 0x80; });
}

}  // namespace

std::string duration_text(double seconds) {
  if (seconds < 999.5e-6) return fmt::format("{:.3g} us", seconds * 1e6);
  if (seconds < 0.9995) return fmt::format("{:.3g} ms", seconds * 1e3);
  return fmt::format("{:.2f} s", seconds);
}

std::string hanging(std::string_view label, std::string_view text, size_t indent) {
  std::string result(label);
  size_t column = width_of(label);
  bool line_empty = true;
  const auto new_line = [&] {
    result += '\n';
    column = 0;
    line_empty = true;
  };
  if (column > indent || (column == indent && !label.empty() && !label.ends_with(' '))) new_line();
  while (!text.empty()) {
    const size_t end = std::min(text.find_first_of(" \n"), text.size());
    const std::string_view word = text.substr(0, end);
    if (!line_empty && column + 1 + width_of(word) > page_width) new_line();
    const size_t blanks = line_empty ? indent - column : 1;
    result.append(blanks, ' ').append(word);
    column += blanks + width_of(word);
    line_empty = false;
    if (end + 1 < text.size() && text[end] == '\n') new_line();
    text.remove_prefix(std::min(end + 1, text.size()));
  }
  return result + '\n';
}

std::string table_text(const std::vector<std::vector<std::string>>& rows, std::string_view alignment, size_t indent) {
  std::vector<size_t> widths;
  for (const auto& row : rows) {
    widths.resize(std::max(widths.size(), row.size()));
    // The last cell of a short row is a remark that runs on under the columns after it.
    const size_t measured = row.size() < widths.size() && !row.empty() ? row.size() - 1 : row.size();
    for (size_t i = 0; i < measured; ++i) widths[i] = std::max(widths[i], width_of(row[i]));
  }
  std::string text;
  for (const auto& row : rows) {
    std::string line(indent, ' ');
    for (size_t i = 0; i < row.size(); ++i) {
      const std::string padding(widths[i] - std::min(widths[i], width_of(row[i])), ' ');
      line += (i < alignment.size() && alignment[i] == 'r' ? padding + row[i] : row[i] + padding) + "  ";
    }
    line.erase(line.find_last_not_of(' ') + 1);
    text += line + '\n';
  }
  return text;
}

}  // namespace sfpusim
