#include "io/text/lines.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "base/names.hpp"

namespace sfpusim::text_input {
namespace {

/// Blank, or a rule such as "|---|---|" or "======".
bool is_decoration(std::string_view line) {
  if (line.starts_with("```") || line.find_first_not_of(" \t,;|()") == npos) return true;
  if (line.find_first_not_of(" \t,;\"") == npos) return trim(line) != "\"\"";
  return line.size() >= 3 && line.find_first_not_of(" \t-=_+*~|:") == npos;
}

/// tt-metal's log shares a terminal with DPRINT: "Metal | INFO | Closing device 0".
bool is_log_message(std::string_view line) {
  if (!contains(line, " | ")) return false;
  const std::string lower = lower_case(line);
  return std::ranges::any_of(std::array{"| debug ", "| info ", "| warning ", "| error ", "| critical "},
                             [&](std::string_view level) { return contains(lower, level) && !line.starts_with('|'); });
}

/// A spreadsheet's "#DIV/0!", "#NAME?" or "#N/A" is a damaged value, not a comment.
bool is_comment(std::string_view text) {
  const std::string_view word = text.substr(0, text.find_first_of(" \t,;"));
  const bool cell_error = word == "#N/A" || (word.size() > 2 && (word.ends_with('!') || word.ends_with('?')));
  return text.starts_with("//") || (text.starts_with('#') && !cell_error);
}

std::string_view without_comment(std::string_view line) {
  for (const std::string_view mark : {" # ", " // "}) line = line.substr(0, line.find(mark));
  return line;
}

/// DPRINT starts a line with the device, the core and the processor: "0:(x=1,y=2):TR0: " or "0:1-2:BR: ".
std::string_view without_dprint_prefix(std::string_view line) {
  const size_t device_end = line.find_first_not_of("0123456789");
  if (device_end == 0 || device_end == npos || line[device_end] != ':') return line;
  const size_t core_end = line.find_first_not_of("0123456789(x=,y)-", device_end + 1);
  if (core_end == npos || line[core_end] != ':') return line;
  const size_t end = line.find_first_not_of("ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_", core_end + 1);
  return end != npos && line[end] == ':' && !is_digit(line[core_end + 1]) ? line.substr(end + 1) : line;
}

/// Where the values start after "row 3: ", "[3] " or "3 --READ-- "; 0 if the line has no such label.
size_t label_end(std::string_view line) {
  size_t end = 0;
  for (const std::string_view mark : {": ", ":\t", "-- ", "] ", " = "}) {
    const size_t at = line.rfind(mark);
    if (at != npos) end = std::max(end, at + mark.size());
  }
  // In a header or a row with notes, such marks are only text.
  const std::string_view label = line.substr(0, end);
  return label.find_first_of(",;|\"") != npos && label.find_first_of("([") == npos ? 0 : end;
}

}  // namespace

Lines split_lines(const Source& source) {
  Lines result;
  bool gap = false;
  for (std::string_view rest = source.text; !rest.empty();) {
    const std::string_view whole = rest.substr(0, rest.find('\n'));
    rest.remove_prefix(std::min(whole.size() + 1, rest.size()));
    const std::string_view line = trim(without_dprint_prefix(trim(whole, " ")), " ");
    if (contains(line, "data truncated")) {
      source.refuse(line, "DPRINT cut this slice short, so values are missing; print the tile a row at a time");
    }
    if (line.size() == 5 && line.starts_with("sep=")) {
      result.separator = line[4];
    } else if (is_comment(trim(line))) {
      if (result.lines.empty() && !trim(line, "#/ ").empty()) result.last_comment = trim(line, "#/ ");
    } else if (is_decoration(line) || is_log_message(line)) {
      gap = true;
      const bool empty = whole.find_first_not_of(" \t,;\"") == npos;
      if (empty && (!result.empty_row || trim(*result.empty_row, " ").empty())) result.empty_row = line;
    } else {
      const std::string_view bare = without_comment(line);
      const size_t start = label_end(bare);
      result.lines.push_back(
          {line, bare.substr(start), start != 0, std::exchange(gap, false), std::exchange(result.empty_row, {})});
    }
  }
  return result;
}

std::vector<std::string_view> split_cells(std::string_view line, char separator) {
  const std::string_view ends = separator == ' ' ? " \t" : std::string_view(&separator, 1);
  const std::string_view padding = separator == '\t' ? " " : " \t";
  std::vector<std::string_view> cells;
  for (size_t at = 0; at <= line.size();) {
    at = std::min(line.find_first_not_of(padding, at), line.size());
    if (at == line.size() && separator == ' ') break;
    const bool quoted = at < line.size() && line[at] == '"';
    size_t end = quoted ? line.find('"', at + 1) : at;
    while (quoted && end != npos && line.substr(end).starts_with("\"\"")) end = line.find('"', end + 2);
    end = std::min(line.find_first_of(ends, end == npos ? at : end), line.size());
    const std::string_view cell = trim(line.substr(at, end - at));
    cells.push_back(trim(cell.substr(cell.starts_with("=\"") ? 1 : 0), " \"'"));
    at = end + 1;
  }
  return cells;
}

}  // namespace sfpusim::text_input
