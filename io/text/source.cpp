#include "io/text/source.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>

#include "base/expression.hpp"
#include "base/files.hpp"

namespace sfpusim::text_input {
namespace {

bool starts_character(char byte) { return (static_cast<unsigned char>(byte) & 0xc0) != 0x80; }

/// They look like "\x1b[32m".
void drop_colours(std::string& text) {
  size_t kept = text.find('\x1b');
  if (kept == npos) return;
  for (size_t at = kept; at < text.size(); ++at) {
    const size_t end = text.compare(at, 2, "\x1b[") == 0 ? text.find_first_not_of("0123456789;", at + 2) : npos;
    if (end != npos) {
      at = end;
    } else {
      text[kept++] = text[at];
    }
  }
  text.resize(kept);
}

/// Up to the end of a CI log's time stamp, "2025-07-01T10:11:12.1234567Z ", which may follow its job's name and a tab.
size_t stamp_end(std::string_view line) {
  const size_t end = line.substr(0, 300).find("Z ") != npos ? line.find("Z ") : line.size() - 1;
  if (!line.substr(std::min(end, line.size())).starts_with('Z')) return 0;
  const size_t start = line.rfind('\t', end) + 1;
  const std::string_view stamp = line.substr(start, end - start);
  const bool shaped = stamp.size() >= 19 && stamp[10] == 'T' && stamp.find_first_not_of("0123456789-T:.") == npos;
  return shaped && (start == 0 || std::isalpha(static_cast<unsigned char>(line[0])) != 0) ? end + 1 : 0;
}

/// The length of one mark that quoting put before the line: Markdown's ">", pytest's "E" or a time stamp.
size_t margin_mark(std::string_view line) {
  const size_t indent = std::min(line.find_first_not_of(' '), line.size());
  line.remove_prefix(indent);
  const bool quoted = line.starts_with('>') && (line.size() == 1 || !is_digit(line[1]));
  const size_t length = quoted || line == "E" || line.starts_with("E   ") ? 1 : stamp_end(line);
  return length != 0 ? indent + length : 0;
}

/// Blanks take their place, so that columns are counted as the user sees them.
void blank_margins(std::string& text) {
  const size_t header = text.starts_with("E\n") ? 2 : 0;  // A column of that name.
  for (size_t at = header; at < text.size();) {
    const size_t end = std::min(text.find('\n', at), text.size());
    while (const size_t length = margin_mark(std::string_view(text).substr(at, end - at))) {
      std::fill_n(&text[at], length, ' ');
      at += length;
    }
    at = end + 1;
  }
}

}  // namespace

Source::Source(std::string file_name, std::string_view bytes, std::vector<std::string>* warning_list)
    : name(std::move(file_name)), text(plain_text(bytes)), warnings(warning_list) {
  drop_colours(text);
  blank_margins(text);
}

bool Source::is_text() const {
  return std::ranges::none_of(text, [](unsigned char c) { return c < '\t' || (c > '\r' && c < ' '); });
}

int Source::line_of(std::string_view part) const {
  return 1 + static_cast<int>(std::count(text.data(), part.data(), '\n'));
}

void Source::warn(std::string_view part, std::string_view message) const {
  if (warnings != nullptr) warnings->push_back(fmt::format("{}:{}: {}.", name, line_of(part), message));
}

void Source::refuse(std::string_view part, std::string_view message) const {
  std::string_view before(text.data(), part.data() - text.data());
  before.remove_prefix(before.rfind('\n') + 1);
  fail_at({name, line_of(part), 1 + static_cast<int>(std::ranges::count_if(before, starts_character))}, message);
}

void Source::refuse_not_number(std::string_view word) const {
  if (is_ellipsis(word)) refuse_cut(word);
  if (word.empty()) refuse(word, "a value is missing; write nan if it is one");
  size_t shown = std::min<size_t>(word.size(), 40);
  while (shown < word.size() && !starts_character(word[shown])) ++shown;
  refuse(word, fmt::format("'{}{}' is not a number", word.substr(0, shown), shown < word.size() ? "..." : ""));
}

void Source::refuse_cut(std::string_view ellipsis) const {
  refuse(ellipsis,
         "the print-out is cut short by '...', so values are missing; save the tensor with np.save, or print it after "
         "torch.set_printoptions(profile='full'), ttnn.set_printoptions(profile='full') or "
         "np.set_printoptions(threshold=sys.maxsize)");
}

std::string_view trim(std::string_view text, std::string_view padding) {
  text.remove_prefix(std::min(text.find_first_not_of(padding), text.size()));
  return text.substr(0, text.find_last_not_of(padding) + 1);
}

}  // namespace sfpusim::text_input
