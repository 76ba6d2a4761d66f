#include "io/text/printed.hpp"

#include <algorithm>
#include <charconv>
#include <utility>
#include <vector>

#include "base/names.hpp"
#include "io/errors.hpp"
#include "io/number.hpp"
#include "io/text/brackets.hpp"
#include "io/text/lists.hpp"

namespace sfpusim::text_input {
namespace {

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
  const Lists lists = read_lists(source, start);
  const std::string_view after = lists.after;
  if (skip(after, " \t\n").starts_with(']')) {
    source.refuse(skip(after, " \t\n"), "this bracket was never opened: the start of the print-out is missing");
  }
  // A list may be only part of a table's title, as in "Range: [0, 1]".
  const size_t loose = text.substr(0, start).ends_with('(')
                           ? 0
                           : loose_numbers(text.substr(0, start), weak) + loose_numbers(after, weak);
  if (loose > 1 && loose >= lists.numbers.size()) {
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
  return naming_errors(
      source.name, [&] { return assemble(source, lists.numbers, lists.shape, before, after, dtype, lists.precision); });
}

}  // namespace sfpusim::text_input
