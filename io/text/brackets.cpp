#include "io/text/brackets.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cctype>

#include "base/names.hpp"

namespace sfpusim::text_input {
namespace {

/// How far to look round a bracket, so that a text of brackets alone takes no quadratic time.
constexpr size_t context = 200;

bool is_name_char(char c) { return std::isalnum(static_cast<unsigned char>(c)) != 0 || c == '_'; }

/// Also as Python source and JSON spell one: np.nan, -math.inf, "inf".
std::optional<Number> parse_word(std::string_view word) {
  word = trim(word, "\"'");
  if (const std::optional<Number> number = parse_number(word)) return number;
  if (!word.ends_with(".nan") && !word.ends_with(".inf")) return std::nullopt;
  return parse_number(fmt::format("{}{}", word.starts_with('-') ? "-" : "", word.substr(word.size() - 3)));
}

/// Just past the bracket that closes the one at the front of `text`; npos if none does.
size_t bracket_end(std::string_view text) {
  size_t depth = 0;
  for (size_t at = 0; (at = text.find_first_of("[{()}]", at)) != npos; ++at) {
    if (starts_with_any(text.substr(at), "[{(")) {
      ++depth;
    } else if (--depth == 0) {
      return at + 1;
    }
  }
  return npos;
}

/// `end` is past the closing bracket.
Standing standing_of(std::string_view text, size_t at, size_t end) {
  const std::string_view before = trim(line_before(text, at));
  if (text[at] == '(' && !before.ends_with('(')) {
    if (ends_with_array_call(before)) return Standing::scalar;
    return text.substr(at, end - at) == trim(text) ? Standing::alone : Standing::tuple;
  }
  if (before.ends_with('(')) {
    return ends_with_array_call(before.substr(0, before.size() - 1)) ? Standing::named : Standing::in_sentence;
  }
  const bool runs_on = end < text.size() && !starts_with_any(text.substr(end), " \t\n,;)]}[{");
  return runs_on || (!before.empty() && is_name_char(before.back())) ? Standing::in_sentence : Standing::alone;
}

/// Round brackets hold a scalar in its call, or a tuple, which has a comma.
bool opens_round_values(std::string_view text, size_t at, std::string_view before) {
  std::string_view rest = text.substr(at, 50 * context);
  if (ends_with_array_call(before)) {
    rest = skip(rest.substr(1), " ");
    return take_number(rest) && take_call_end(rest);
  }
  if (!before.empty() && is_name_char(before.back())) return false;
  rest = skip(rest, " \t\n[(");
  if (call_length(rest) != 0 && text.substr(at, 1 + context) == skip(text, " \t\n").substr(0, 1 + context)) return true;
  return take_number(rest) && rest.starts_with(',');
}

}  // namespace

std::string_view line_before(std::string_view text, size_t at) {
  const std::string_view before = text.substr(at - std::min(at, context), std::min(at, context));
  return before.substr(before.rfind('\n') + 1);
}

bool ends_with_array_call(std::string_view text) {
  const std::string end = lower_case(text.substr(text.size() - std::min<size_t>(text.size(), 6)));
  return end.ends_with("tensor") || end.ends_with("array");
}

size_t call_length(std::string_view text) {
  const std::string_view word = first_word(text);
  if (!text.substr(word.size()).starts_with('(')) return 0;
  const std::string name = lower_case(trim(word.substr(word.rfind('.') + 1), "+-0123456789_"));
  const bool is_type = std::ranges::any_of(std::array{"float", "double", "half", "int", "bool", "decimal"},
                                           [&](std::string_view type) { return name.ends_with(type); });
  return is_type || ends_with_array_call(name) ? word.size() + 1 : 0;
}

std::optional<std::string_view> take_call_end(std::string_view& rest) {
  const std::string tail = "(" + std::string(rest.substr(0, rest.starts_with(')') ? 1 : 5 * context));
  const size_t end = bracket_end(tail);
  if (end == npos) return std::nullopt;
  const std::string_view keywords = rest.substr(0, end - 2);
  const std::string_view first = trim(keywords.substr(0, keywords.find('=')));
  if (!first.empty() && (first[0] != ',' || first.rfind(',') != 0 || !contains(keywords, "="))) return std::nullopt;
  rest.remove_prefix(end - 1);
  return keywords;
}

std::optional<Number> take_number(std::string_view& rest) {
  const size_t call = call_length(rest);
  std::string_view after = call != 0 ? skip(rest.substr(call), " ") : rest;
  const std::string_view word = first_word(after);
  std::optional<Number> number = parse_word(word);
  after.remove_prefix(word.size());
  if (after.starts_with("(ind)")) after.remove_prefix(5);  // Microsoft's C library prints a NaN so.
  if (!number || after.starts_with('(') || (call != 0 && !take_call_end(after))) return std::nullopt;
  if (call != 0 && rest.starts_with('-')) number->value = -number->value;
  rest = after;
  return number;
}

bool opens_values(std::string_view text, size_t at) {
  const std::string_view before = line_before(text, at);
  if (trim(before).starts_with('#')) return false;
  const std::string label = lower_case(trim(before, " \t(=:\"'"));
  if (label.ends_with("shape") || label.ends_with("size")) return false;
  if (text[at] == '(') return opens_round_values(text, at, before);
  if (!before.empty() && is_name_char(before.back())) return false;

  std::string_view rest = skip(text.substr(at, 50 * context), " \t\n[{(");
  const bool begins_call = trim(before).empty() || before.ends_with('(');
  if (rest.empty() || rest[0] == ']') return begins_call;
  if (is_ellipsis(first_word(rest))) return true;
  if (call_length(rest) != 0 && starts_with_any(rest.substr(call_length(rest)), "[(")) return text[at] == '[';
  if (!take_number(rest)) return text.substr(at).starts_with("[[") || label.ends_with("tensor");
  if (!rest.starts_with(']')) return !skip(rest, " ").starts_with("rows");  // pandas ends with "[2 rows x 3 columns]".

  // One number in brackets may be a label, as in "In [3]: x" and "[1] 0.5 0.25".
  if (!begins_call) return trim(before).ends_with('=') || trim(before).ends_with(':');
  const std::string_view next = skip(rest, "] \t");
  return next.empty() || starts_with_any(next, "\n,)[");
}

std::vector<Opening> find_openings(std::string_view text) {
  std::vector<Opening> openings;
  for (size_t at = 0; (at = text.find_first_of("[{(", at)) != npos;) {
    if (!opens_values(text, at)) {
      const bool is_call = text[at] == '(' && ends_with_array_call(text.substr(0, at));
      at = is_call ? at + 1 : text.find_first_not_of(text[at] == '(' ? "(" : "[{", at);
      continue;
    }
    const size_t length = bracket_end(text.substr(at));
    if (length == npos) {  // Reading it will say that the text is cut short.
      openings.push_back({at, text.size(), Standing::named});
      break;
    }
    openings.push_back({at, at + length, standing_of(text, at, at + length)});
    at += length;
  }
  return openings;
}

}  // namespace sfpusim::text_input
