#include "report/markup.hpp"

#include <nlohmann/json.hpp>

namespace sfpusim {

/// GitHub also makes links of "@name", "#1", "www." and "scheme://", and emoji of ":name:".
std::string markdown_text(std::string_view text) {
  constexpr std::string_view active = "\\`*_[]<>|&~$!@#";
  std::string safe;
  for (size_t i = 0; i < text.size(); ++i) {
    const bool starts_link = (text[i] == ':' && i + 1 < text.size() && text[i + 1] != ' ') ||
                             (text[i] == '.' && text.substr(0, i).ends_with("www"));
    if (starts_link || active.find(text[i]) != std::string_view::npos) safe += '\\';
    safe += static_cast<unsigned char>(text[i]) < ' ' ? ' ' : text[i];
  }
  return safe;
}

std::string markdown_table(const TextTable& table) {
  if (table.rows.size() < 2) return {};
  std::string text = "\n";
  for (std::vector<std::string> cells : table.rows) {
    cells.insert(cells.end() - 1, table.alignment.size() - cells.size(), "-");
    const bool heading = text.size() == 1;
    for (const std::string& cell : cells) text += "| " + markdown_text(cell) + ' ';
    text += "|\n";
    if (!heading) continue;
    for (const char align : table.alignment) text += align == 'r' ? "|---:" : "|---";
    text += "|\n";
  }
  return text;
}

/// A spreadsheet runs a cell that starts like a formula, even in quotes, unless an apostrophe comes first.
std::string csv_text(std::string_view text) {
  const size_t start = text.find_first_not_of(' ');
  const bool formula = start != std::string_view::npos && std::string_view("=+-@\t\r\n").find(text[start]) != text.npos;
  std::string cell = formula ? "'" : "";
  for (const char c : text) cell.append(c == '"' ? 2 : 1, c);
  return cell.find_first_of(",;\"\t\r\n") == std::string::npos ? cell : '"' + cell + '"';
}

std::string csv_cell(const Json& value) {
  return value.is_string() ? csv_text(value.get<std::string>()) : value.is_null() ? "" : value.dump();
}

}  // namespace sfpusim
