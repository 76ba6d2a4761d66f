#include "io/text/lists.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <utility>

#include "base/names.hpp"
#include "io/text/brackets.hpp"

namespace sfpusim::text_input {
namespace {

std::string_view take_word(std::string_view& line) {
  line = skip(line, " \t");
  const std::string_view word = line.substr(0, line.find_first_of(" \t\n"));
  line.remove_prefix(word.size());
  return word;
}

std::string without_digits(std::string_view word) {
  std::string rest(word);
  std::erase_if(rest, is_digit);
  return rest;
}

/// Whether `later` is the whole number that comes `lines` after `first`.
bool is_line_number(std::string_view later, std::string_view first, size_t lines) {
  size_t start = 0;
  const auto [end, error] = std::from_chars(first.data(), first.data() + first.size(), start);
  return error == std::errc() && end == first.data() + first.size() &&
         skip(later, "0") == std::to_string(start + lines);
}

class ListReader {
 public:
  ListReader(const Source& source, size_t start)
      : source_(source),
        rest_(std::string_view(source.text).substr(start)),
        first_line_(line_before(source.text, start)) {}

  Lists read() {
    if (rest_.starts_with('(') && ends_with_array_call(first_line_)) {
      rest_ = skip(rest_.substr(1), " ");
      read_number();
    } else {
      size_t lists = 0;
      for (; lists == 0 || next_row(); ++lists) read_list(0);
      if (lists > 1) shape_.insert(shape_.begin(), lists);
    }
    return {std::move(numbers_), std::move(shape_), precision_, rest_};
  }

 private:
  void skip_blanks(size_t from) {
    rest_ = skip(rest_.substr(from), " \t");
    while (rest_.starts_with('\n')) rest_ = skip(without_shared_margin(rest_.substr(1)), " \t");
  }

  /// A log starts each line alike, but for its digits. This is the next `line` after the words that it shares with the
  /// first. A number at the end of those may as well be a value, unless it counts the lines.
  std::string_view without_shared_margin(std::string_view line) {
    ++lines_;
    std::string_view doubtful;
    for (std::string_view rest = line, first = first_line_; !trim(first).empty();) {
      const std::string_view own = take_word(rest);
      const std::string_view model = take_word(first);
      const std::string_view word = trim(own, ",;[]{}()");
      if (without_digits(own) != without_digits(model) || word.empty() || is_ellipsis(word)) break;
      if (parse_number(word) && !is_line_number(own, model, lines_)) {
        doubtful = word;
      } else {
        line = rest;
        doubtful = {};
      }
    }
    if (!doubtful.empty() && !std::exchange(warned_of_margin_, true)) {
      source_.warn(doubtful, fmt::format("{} is read as a value, but may be a log's margin, as the number before the "
                                         "first bracket is; if it is one, remove it from each line",
                                         doubtful));
    }
    return line;
  }

  bool next_row() {
    const std::string_view next = skip(rest_, " \t\n,");
    if (is_ellipsis(first_word(next))) source_.refuse_cut(next);
    if (next.find_first_of("[{") != 0 || !opens_values(next, 0)) return false;
    rest_ = next;
    return true;
  }

  void read_list(size_t depth) {
    const std::string_view start = rest_;
    if (depth == max_rank) source_.refuse(start, fmt::format("lists are nested more than {} deep", max_rank));
    if (depth == shape_.size()) shape_.push_back(npos);
    size_t count = 0;
    for (skip_blanks(1); !starts_with_any(rest_, start[0] == '(' ? ")" : "]}"); ++count) {
      if (rest_.empty()) source_.refuse(start, "this bracket is never closed: the print-out is cut short");
      read_item(depth);
      skip_separator();
    }
    rest_.remove_prefix(1);
    if (shape_[depth] != npos && shape_[depth] != count) {
      source_.refuse(start, fmt::format("this list has {} items, but the one before has {}", count, shape_[depth]));
    }
    shape_[depth] = count;
  }

  void read_number() {
    const std::optional<Number> number = take_number(rest_);
    const size_t stray_mark = rest_.starts_with(',') ? 0 : 1;
    if (!number) source_.refuse_not_number(rest_.substr(0, std::max(first_word(rest_).size(), stray_mark)));
    numbers_.push_back(*number);
  }

  /// A number or a list, bare or in a call such as tensor([1, 2], dtype=...).
  void read_item(size_t depth) {
    const std::string_view start = rest_;
    const std::string_view call = start.substr(0, call_length(start));
    const bool is_list = starts_with_any(start.substr(call.size()), "[{(");
    if (!is_list) read_number();
    const bool innermost = depth + 1 == shape_.size();
    const bool mixed = is_list ? innermost && !numbers_.empty() : !innermost;
    if (mixed) source_.refuse(start, "numbers and lists are mixed here");
    if (!is_list) return;
    rest_.remove_prefix(call.size());
    read_list(depth + 1);
    if (call.empty()) return;
    const std::optional<std::string_view> keywords = take_call_end(rest_);
    if (!keywords) source_.refuse(rest_, "expected ')' or a keyword after the values");
    const Element precision = printed_precision(lower_case(call), lower_case(*keywords));
    precision_ = precision_.value_or(precision) == precision ? precision : Element::float64;
  }

  /// Blanks, or a comma or semicolon with blanks. "[1,5; 2,5]" and "[1,5 2,5]" may hold decimal commas.
  void skip_separator() {
    const std::string_view start = rest_;
    skip_blanks(0);
    const bool comma = rest_.starts_with(',');
    if (comma || rest_.starts_with(';')) skip_blanks(1);
    if (rest_.empty() || starts_with_any(rest_, "[]{}()")) return;
    (comma ? comma_ : other_separator_) = true;
    if (comma_ && other_separator_ && !is_ellipsis(first_word(rest_))) {
      source_.refuse(start, "commas are mixed with other separators; if they are decimal commas, write points");
    }
  }

  const Source& source_;
  std::string_view rest_;
  std::string_view first_line_;  ///< Up to the first bracket.
  std::optional<Element> precision_;
  Shape shape_;
  std::vector<Number> numbers_;
  size_t lines_ = 0;  ///< Passed since the first.
  bool warned_of_margin_ = false;
  bool comma_ = false;
  bool other_separator_ = false;
};

}  // namespace

Lists read_lists(const Source& source, size_t start) { return ListReader(source, start).read(); }

Element printed_precision(const std::string& before, const std::string& after) {
  if (contains(after, "bfloat")) return Element::bfloat16;
  const bool default_torch = before.ends_with("tensor(") && !contains(after, "dtype");
  return default_torch || contains(after, "float32") ? Element::float32 : Element::float64;
}

}  // namespace sfpusim::text_input
