#include "io/text/printed.hpp"

#include <algorithm>
#include <charconv>
#include <utility>
#include <vector>

#include "base/names.hpp"
#include "io/errors.hpp"
#include "io/number.hpp"
#include "io/text/brackets.hpp"

namespace sfpusim::text_input {
namespace {

/// Rounding to the dtype that a print-out names restores the values that its few decimals stand for.
Element printed_precision(const std::string& before, const std::string& after) {
  if (contains(after, "bfloat")) return Element::bfloat16;
  const bool default_torch = before.ends_with("tensor(") && !contains(after, "dtype");
  return default_torch || contains(after, "float32") ? Element::float32 : Element::float64;
}

/// Takes a word from the front of the line, and gives it without its digits.
std::string take_word_pattern(std::string_view& line) {
  line = skip(line, " \t");
  std::string word(line.substr(0, line.find_first_of(" \t\n")));
  line.remove_prefix(word.size());
  std::erase_if(word, is_digit);
  return word;
}

/// A log starts each line alike, but for its digits. This is `line` after the words that it shares with `first_line`.
std::string_view without_shared_margin(std::string_view line, std::string_view first_line) {
  for (std::string_view rest = line; !trim(first_line).empty();) {
    const std::string_view start = rest;
    if (take_word_pattern(rest) != take_word_pattern(first_line)) break;
    const std::string_view word = trim(start.substr(0, start.size() - rest.size()), " \t,;[]{}()");
    if (word.empty() || is_ellipsis(word)) break;
    if (!parse_number(word)) line = rest;
  }
  return line;
}

/// Reads nested lists, and checks that they make a box.
class ListReader {
 public:
  ListReader(const Source& source, size_t start)
      : source_(source),
        rest_(std::string_view(source.text).substr(start)),
        first_line_(line_before(source.text, start)) {}

  /// Lists that follow one another with nothing between are the rows of one tensor.
  void read() {
    if (rest_.starts_with('(') && ends_with_array_call(first_line_)) {
      rest_ = skip(rest_.substr(1), " ");
      return read_number();
    }
    size_t lists = 0;
    for (; lists == 0 || next_row(); ++lists) read_list(0);
    if (lists > 1) shape_.insert(shape_.begin(), lists);
  }

  [[nodiscard]] std::string_view rest() const { return rest_; }
  [[nodiscard]] const Shape& shape() const { return shape_; }
  [[nodiscard]] const std::vector<Number>& numbers() const { return numbers_; }
  /// That of the items, if they are print-outs themselves.
  [[nodiscard]] std::optional<Element> precision() const { return precision_; }

 private:
  void skip_blanks(size_t from) {
    rest_ = skip(rest_.substr(from), " \t");
    while (rest_.starts_with('\n')) rest_ = skip(without_shared_margin(rest_.substr(1), first_line_), " \t");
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
  bool comma_ = false;
  bool other_separator_ = false;
};

struct StatedShape {
  Shape logical;
  Shape padded;
};

/// "shape=(0, 3)", "size=(0, 3)", or ttnn's "shape=Shape([1, 12[32]])" for 12 padded to 32.
std::optional<StatedShape> stated_shape(std::string_view after) {
  const size_t at = std::min(after.find("shape="), after.find("size="));
  if (at == npos) return std::nullopt;
  const std::string_view list = after.substr(at, after.find(')', at) - at);
  StatedShape shape;
  for (size_t i = list.find_first_of("0123456789"); i != npos; i = list.find_first_of("0123456789", i)) {
    size_t extent = npos;
    const bool padding = list[i - 1] == '[' && is_digit(list[i - 2]);
    i = std::from_chars(list.data() + i, list.data() + list.size(), extent).ptr - list.data();
    if (padding) {
      shape.padded.back() = extent;
    } else {
      shape.logical.push_back(extent);
      shape.padded.push_back(extent);
    }
  }
  return shape;
}

std::vector<Number> without_padding(const std::vector<Number>& numbers, const StatedShape& shape) {
  std::vector<Number> kept;
  for (size_t i = 0; i < numbers.size(); ++i) {
    bool inside = true;
    for (size_t axis = shape.padded.size(), rest = i; axis-- > 0; rest /= shape.padded[axis]) {
      inside = inside && rest % shape.padded[axis] < shape.logical[axis];
    }
    if (inside) kept.push_back(numbers[i]);
  }
  return kept;
}

Array assemble(const Source& source, const std::vector<Number>& numbers, const Shape& shape,
               std::string_view text_before, std::string_view text_after, std::optional<DType> dtype,
               std::optional<Element> of_items = {}) {
  const std::string after = lower_case(text_after.substr(0, 1000));
  const Element precision =
      source.keep_decimals ? Element::float64 : of_items.value_or(printed_precision(lower_case(text_before), after));
  const std::optional<StatedShape> stated = stated_shape(after);
  if (stated && stated->padded != stated->logical && element_count(stated->padded) == numbers.size()) {
    return to_array(without_padding(numbers, *stated), stated->logical, precision, dtype);
  }
  return to_array(numbers, stated ? stated->logical : shape, precision, dtype);
}

/// The numbers on those lines of `text` that hold nothing else or, if `labelled`, that end in several.
size_t loose_numbers(std::string_view text, bool labelled) {
  constexpr std::string_view separators = " \t,;|\"";
  size_t total = 0;
  while (!text.empty()) {
    std::string_view line = text.substr(0, text.find('\n'));
    text.remove_prefix(std::min(line.size() + 1, text.size()));
    size_t count = 0;
    bool alone = true;
    while (!(line = skip(line, separators)).empty()) {
      if (take_number(line)) {
        ++count;
      } else {
        line.remove_prefix(std::min(line.find_first_of(separators), line.size()));
        count = 0;
        alone = false;
      }
    }
    total += alone || (labelled && count > 1) ? count : 0;
  }
  return total;
}

/// "tensor(1.5, dtype=torch.bfloat16)" and the like, alone in the text.
std::optional<Array> read_scalar(const Source& source, std::optional<DType> dtype) {
  const std::string_view text = trim(source.text);
  const std::string_view call = first_word(text);
  std::string_view rest = text;
  if (call.empty() || !text.substr(call.size()).starts_with('(') || contains(text, "\n")) return std::nullopt;
  const std::optional<Number> number = take_number(rest);
  if (!number || rest.find_first_of(", ") == 0) return std::nullopt;
  return assemble(source, {*number}, {}, text.substr(0, call.size() + 1), text, dtype);
}

}  // namespace

std::optional<Array> read_printed(const Source& source, std::optional<DType> dtype) {
  const std::string_view text = source.text;
  const std::vector<Opening> openings = find_openings(text);
  if (openings.empty()) return naming_errors(source.name, [&] { return read_scalar(source, dtype); });
  const auto [start, end, standing] = *std::ranges::max_element(openings, {}, &Opening::standing);
  if (standing == Standing::tuple) {  // Beside other numbers it is part of a title or a label.
    const std::string_view above = text.substr(0, start - line_before(text, start).size());
    if (std::ranges::any_of(above, is_digit) || std::ranges::any_of(text.substr(end), is_digit)) return std::nullopt;
  }
  const bool weak = standing < Standing::alone;
  ListReader reader(source, start);
  reader.read();
  const std::string_view after = reader.rest();
  if (skip(after, " \t\n").starts_with(']')) {
    source.refuse(skip(after, " \t\n"), "this bracket was never opened: the start of the print-out is missing");
  }
  // A list may be only part of a table's title, as in "Range: [0, 1]".
  const size_t loose = text.substr(0, start).ends_with('(')
                           ? 0
                           : loose_numbers(text.substr(0, start), weak) + loose_numbers(after, weak);
  if (loose > 1 && loose >= reader.numbers().size()) {
    source.warn(text.substr(start),
                "the numbers in brackets here are left out; the tensor is the table of other numbers");
    return std::nullopt;
  }
  bool warned = false;
  for (const Opening& other : openings) {
    if (other.at >= start && other.at < text.size() - after.size()) continue;
    if (other.standing == standing)
      source.refuse(text.substr(other.at), "a second tensor starts here; keep one in a file");
    if (other.standing == Standing::tuple || std::exchange(warned, true)) continue;
    source.warn(text.substr(other.at),
                fmt::format("the numbers in brackets here are left out; the tensor is the one on line {}",
                            source.line_of(text.substr(start))));
  }
  const std::string_view before = text.substr(0, start + (standing == Standing::scalar ? 1 : 0));
  return naming_errors(source.name, [&] {
    return assemble(source, reader.numbers(), reader.shape(), before, after, dtype, reader.precision());
  });
}

}  // namespace sfpusim::text_input
