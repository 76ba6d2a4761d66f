#include "verify/fit/marks.hpp"

#include <algorithm>
#include <cctype>
#include <cmath>
#include <optional>

#include "arch/literal.hpp"
#include "base/error.hpp"
#include "base/names.hpp"

namespace sfpusim::fitting {
namespace {

bool is_word(char letter) { return std::isalnum(letter & 0xff) != 0 || letter == '_'; }

/// The end of the comment, string, name, number or single character at `at`.
size_t token_end(std::string_view text, size_t at) {
  const std::string_view rest = text.substr(at);
  if (rest.starts_with("//")) return std::min(text.find('\n', at), text.size());
  if (rest.starts_with("/*")) return std::min(text.find("*/", at + 2), text.size() - 2) + 2;
  size_t end = 1;
  if (rest[0] == '"' || rest[0] == '\'') {
    while (end < rest.size() && rest[end] != rest[0] && rest[end] != '\n') end += rest[end] == '\\' ? 2 : 1;
    return std::min(at + end + 1, text.size());
  }
  const bool number = std::isdigit(rest[rest[0] == '.' && rest.size() > 1 ? 1 : 0] & 0xff) != 0;
  const auto continues = [&](size_t i) {
    const bool in_exponent = std::string_view("eEpP").find(rest[i - 1]) != std::string_view::npos;
    const bool sign = rest[i] == '-' || rest[i] == '+';
    return is_word(rest[i]) || (number && (rest[i] == '.' || rest[i] == '\'' || (sign && in_exponent)));
  };
  while ((number || is_word(rest[0])) && end < rest.size() && continues(end)) ++end;
  return at + end;
}

std::optional<float> literal_value(std::string_view token) {
  std::string digits = lower_case(token);
  if (std::isdigit(digits[0] & 0xff) == 0 && (digits[0] != '.' || digits.size() == 1)) return std::nullopt;
  if (digits.find_first_of(digits.starts_with("0x") ? "p" : ".e") == std::string::npos) return std::nullopt;
  std::erase(digits, '\'');
  if (digits.back() == 'f') digits.pop_back();
  const std::optional<double> value = typed_number(digits);
  return value ? std::optional(static_cast<float>(*value)) : std::nullopt;
}

/// "//" or "/*" if the token is such a comment and says only "fit".
std::string_view mark_kind(std::string_view token) {
  std::string bare(token);
  std::erase_if(bare, [](char letter) { return std::isspace(letter & 0xff) != 0; });
  return bare == "//fit" || bare == "/*fit*/" ? token.substr(0, 2) : std::string_view();
}

}  // namespace

std::vector<Mark> find_marks(std::string_view text, const std::string& file) {
  std::vector<Mark> marks;
  std::vector<Mark> unmarked;
  std::string_view previous = "(";
  bool minus = false;  // The character before is a sign.
  uint32_t line = 1;
  bool wanted = false;
  for (size_t at = 0, end = 0; at < text.size(); at = end) {
    end = token_end(text, at);
    const std::string_view token = text.substr(at, end - at);
    const uint32_t here = line;
    line += static_cast<uint32_t>(std::ranges::count(token, '\n'));
    if (mark_kind(token) == "//") {
      std::ranges::copy_if(unmarked, std::back_inserter(marks), [&](const Mark& mark) { return mark.line == here; });
    }
    wanted = wanted || mark_kind(token) == "/*";
    if (token.starts_with("//") || token.starts_with("/*") || std::isspace(token[0] & 0xff) != 0) {
      minus = false;
      continue;
    }
    if (const std::optional<float> value = literal_value(token)) {
      const size_t start = minus ? at - 1 : at;
      (wanted ? marks : unmarked).push_back({start, end - start, here, minus ? -*value : *value});
      wanted = false;
    } else if (wanted && token != "-" && token != "+") {
      fail(ErrorKind::input, "{}:{}: /*fit*/ goes before a floating-point literal such as 0.5f, not before '{}'", file,
           here, token);
    }
    const bool after_operand = is_word(previous.back()) || previous.find_first_of(")].") != std::string_view::npos;
    minus = token == "-" && (!after_operand || previous == "return");
    previous = token;
  }
  std::ranges::sort(marks, {}, &Mark::offset);
  return marks;
}

std::string float_literal(float value) {
  const std::string digits = fmt::format("{}", value);
  return digits + (digits.find_first_of(".e") == std::string::npos ? ".0f" : "f");
}

std::string with_values(std::string text, std::span<const Mark> marks, std::span<const float> values) {
  for (size_t i = marks.size(); i-- > 0;) {
    const Mark& mark = marks[i];
    if (values[i] == mark.value) continue;
    const bool joins = std::signbit(values[i]) && mark.offset > 0 && text[mark.offset - 1] == '-';
    text.replace(mark.offset, mark.length, (joins ? " " : "") + float_literal(values[i]));
  }
  return text;
}

}  // namespace sfpusim::fitting
