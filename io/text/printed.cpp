#include "io/text/printed.hpp"

#include <algorithm>
#include <cctype>
#include <charconv>
#include <vector>

#include "base/names.hpp"
#include "io/errors.hpp"
#include "io/number.hpp"

namespace sfpusim::text_input {
namespace {

constexpr std::string_view word_ends = " \t\n,;[]{}()";

bool is_name_char(char c) { return std::isalnum(static_cast<unsigned char>(c)) != 0 || c == '_'; }

std::string_view first_word(std::string_view text) { return text.substr(0, text.find_first_of(word_ends)); }

std::string_view skip(std::string_view text, std::string_view padding) {
  return text.substr(std::min(text.find_first_not_of(padding), text.size()));
}

/// Also as Python source and JSON spell one: np.nan, -math.inf, "inf".
std::optional<Number> parse_word(std::string_view word) {
  word = trim(word, "\"'");
  if (const std::optional<Number> number = parse_number(word)) return number;
  if (!word.ends_with(".nan") && !word.ends_with(".inf")) return std::nullopt;
  return parse_number(fmt::format("{}{}", word.starts_with('-') ? "-" : "", word.substr(word.size() - 3)));
}

/// Takes a number from the front of `rest`, bare or wrapped as in np.float32(1.5) or tensor(1.5, dtype=...).
std::optional<Number> take_number(std::string_view& rest) {
  std::string_view word = first_word(rest);
  size_t length = word.size();
  std::optional<Number> number = parse_word(word);
  if (length < rest.size() && rest[length] == '(') {
    if (!number) number = parse_word(first_word(skip(rest.substr(length + 1), " ")));
    length = rest.find_first_of(")\n", length);
    if (length == npos || rest[length++] != ')') return std::nullopt;
    if (number && word.starts_with('-') && !parse_word(word)) number->value = -number->value;
  }
  if (number) rest.remove_prefix(length);
  return number;
}

/// Whether the bracket at `at` opens values, and not a shape, a subscript, a unit or a prompt.
bool opens_values(std::string_view text, size_t at) {
  constexpr size_t context = 200;
  std::string_view before = text.substr(at - std::min(at, context), std::min(at, context));
  before.remove_prefix(before.rfind('\n') + 1);
  if (trim(before).starts_with('#') || (!before.empty() && is_name_char(before.back()))) return false;
  const std::string label = lower_case(trim(before, " \t(=:\"'"));
  if (label.ends_with("shape") || label.ends_with("size")) return false;

  std::string_view rest = skip(text.substr(at, 50 * context), " \t\n[{");
  const bool begins_call = trim(before).empty() || before.ends_with('(');
  if (rest.empty() || rest[0] == ']') return begins_call;
  if (is_ellipsis(first_word(rest))) return true;
  if (!take_number(rest)) return text.substr(at).starts_with("[[") || label.ends_with("tensor");
  if (!rest.starts_with(']')) return !skip(rest, " ").starts_with("rows");  // pandas ends with "[2 rows x 3 columns]".

  // One number in brackets may be a label, as in "In [3]: x" and "[1] 0.5 0.25".
  if (!begins_call) return trim(before).ends_with('=') || trim(before).ends_with(':');
  const std::string_view next = skip(rest, "] \t");
  return next.empty() || next.find_first_of("\n,)[") == 0;
}

size_t find_values(std::string_view text, size_t from) {
  size_t at = text.find_first_of("[{", from);
  while (at != npos && !opens_values(text, at)) at = text.find_first_of("[{", text.find_first_not_of("[{", at));
  return at;
}

/// Reads nested lists, and checks that they make a box.
class ListReader {
 public:
  ListReader(const Source& source, size_t start)
      : source_(source), rest_(std::string_view(source.text).substr(start)) {}

  /// Lists that follow one another with nothing between are the rows of one tensor.
  void read() {
    size_t lists = 0;
    for (; lists == 0 || next_row(); ++lists) read_list(0);
    if (lists > 1) shape_.insert(shape_.begin(), lists);
  }

  [[nodiscard]] std::string_view rest() const { return rest_; }
  [[nodiscard]] const Shape& shape() const { return shape_; }
  [[nodiscard]] const std::vector<Number>& numbers() const { return numbers_; }

 private:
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
    for (rest_ = skip(rest_.substr(1), " \t\n"); !rest_.starts_with(']') && !rest_.starts_with('}'); ++count) {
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

  void read_item(size_t depth) {
    const std::string_view start = rest_;
    const bool is_list = rest_[0] == '[' || rest_[0] == '{';
    if (!is_list) {
      const std::optional<Number> number = take_number(rest_);
      const size_t stray_mark = start.starts_with(',') ? 0 : 1;
      if (!number) source_.refuse_not_number(start.substr(0, std::max(first_word(start).size(), stray_mark)));
      numbers_.push_back(*number);
    }
    const bool innermost = depth + 1 == shape_.size();
    const bool mixed = is_list ? innermost && !numbers_.empty() : !innermost;
    if (mixed) source_.refuse(start, "numbers and lists are mixed here");
    if (is_list) read_list(depth + 1);
  }

  /// Blanks, or a comma or semicolon with blanks. "[1,5; 2,5]" and "[1,5 2,5]" may hold decimal commas.
  void skip_separator() {
    const std::string_view start = rest_;
    rest_ = skip(rest_, " \t\n");
    const bool comma = rest_.starts_with(',');
    if (comma || rest_.starts_with(';')) rest_ = skip(rest_.substr(1), " \t\n");
    if (rest_.empty() || std::string_view("[]{}").find(rest_[0]) != npos) return;
    (comma ? comma_ : other_separator_) = true;
    if (comma_ && other_separator_ && !is_ellipsis(first_word(rest_))) {
      source_.refuse(start, "commas are mixed with other separators; if they are decimal commas, write points");
    }
  }

  const Source& source_;
  std::string_view rest_;
  Shape shape_;
  std::vector<Number> numbers_;
  bool comma_ = false;
  bool other_separator_ = false;
};

/// Rounding to the dtype that a print-out names restores the values that its few decimals stand for.
Element printed_precision(const std::string& before, const std::string& after) {
  if (contains(after, "bfloat")) return Element::bfloat16;
  const bool default_torch = before.ends_with("tensor(") && !contains(after, "dtype");
  return default_torch || contains(after, "float32") ? Element::float32 : Element::float64;
}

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

Array assemble(const std::vector<Number>& numbers, const Shape& shape, std::string_view text_before,
               std::string_view text_after, std::optional<DType> dtype) {
  const std::string after = lower_case(text_after.substr(0, 1000));
  const Element precision = printed_precision(lower_case(text_before), after);
  const std::optional<StatedShape> stated = stated_shape(after);
  if (stated && stated->padded != stated->logical && element_count(stated->padded) == numbers.size()) {
    return to_array(without_padding(numbers, *stated), stated->logical, precision, dtype);
  }
  return to_array(numbers, stated ? stated->logical : shape, precision, dtype);
}

/// The numbers on those lines of `text` that hold nothing else.
size_t loose_numbers(std::string_view text) {
  constexpr std::string_view separators = " \t,;|\"";
  size_t total = 0;
  while (!text.empty()) {
    std::string_view line = text.substr(0, text.find('\n'));
    text.remove_prefix(std::min(line.size() + 1, text.size()));
    size_t count = 0;
    for (line = skip(line, separators); take_number(line); line = skip(line, separators)) ++count;
    total += line.empty() ? count : 0;
  }
  return total;
}

/// "tensor(1.5, dtype=torch.bfloat16)" and the like, alone in the text.
std::optional<Array> read_scalar(std::string_view text, std::optional<DType> dtype) {
  text = trim(text);
  const std::string_view call = first_word(text);
  std::string_view rest = text;
  if (call.empty() || !text.substr(call.size()).starts_with('(') || contains(text, "\n")) return std::nullopt;
  const std::optional<Number> number = take_number(rest);
  if (!number || rest.find_first_of(", ") == 0) return std::nullopt;
  return assemble({*number}, {}, text.substr(0, call.size() + 1), text, dtype);
}

}  // namespace

std::optional<Array> read_printed(const Source& source, std::optional<DType> dtype) {
  const std::string_view text = source.text;
  const size_t start = find_values(text, 0);
  if (start == npos) return naming_errors(source.name, [&] { return read_scalar(text, dtype); });
  ListReader reader(source, start);
  reader.read();
  const std::string_view after = reader.rest();
  if (skip(after, " \t\n").starts_with(']')) {
    source.refuse(skip(after, " \t\n"), "this bracket was never opened: the start of the print-out is missing");
  }
  // A list may be only part of a table's title, as in "Range: [0, 1]".
  const size_t loose =
      text.substr(0, start).ends_with('(') ? 0 : loose_numbers(text.substr(0, start)) + loose_numbers(after);
  if (loose > 1 && loose >= reader.numbers().size()) return std::nullopt;
  if (const size_t second = find_values(text, text.size() - after.size()); second != npos) {
    source.refuse(text.substr(second), "a second tensor starts here; keep one in a file");
  }
  return naming_errors(source.name,
                       [&] { return assemble(reader.numbers(), reader.shape(), text.substr(0, start), after, dtype); });
}

}  // namespace sfpusim::text_input
