// A text that holds a tensor, and places in it.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace sfpusim::text_input {

struct Source {
  std::string name;
  std::string text;
  std::vector<std::string>* warnings;  ///< May be null.
  bool keep_decimals = false;          ///< They are not rounded to the dtype that a print-out names.

  /// As `plain_text` gives it, and without a terminal's colour codes or the margin of a quotation or a log.
  Source(std::string file_name, std::string_view bytes, std::vector<std::string>* warning_list);

  /// It has no control characters.
  [[nodiscard]] bool is_text() const;

  /// `part` points into `text`.
  [[nodiscard]] int line_of(std::string_view part) const;
  void warn(std::string_view part, std::string_view message) const;
  [[noreturn]] void refuse(std::string_view part, std::string_view message) const;
  [[noreturn]] void refuse_not_number(std::string_view word) const;
  [[noreturn]] void refuse_cut(std::string_view ellipsis) const;
};

inline constexpr size_t npos = std::string_view::npos;

constexpr bool is_digit(char c) { return c >= '0' && c <= '9'; }
constexpr bool contains(std::string_view text, std::string_view part) { return text.find(part) != npos; }
constexpr bool is_ellipsis(std::string_view word) { return word == "..." || word == ".." || word == "\u2026"; }

/// The result still points into `text`, even if it is empty.
std::string_view trim(std::string_view text, std::string_view padding = " \t\n");

}  // namespace sfpusim::text_input
