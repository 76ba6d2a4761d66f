#include "io/generate.hpp"

#include <algorithm>
#include <cmath>
#include <vector>

#include "arch/literal.hpp"
#include "base/error.hpp"
#include "base/names.hpp"
#include "io/number.hpp"
#include "io/torch_random.hpp"

namespace sfpusim {
namespace {

constexpr std::string_view forms[] = {"uniform:LO:HI", "normal:MEAN:STD", "randint:LO:HI", "linspace:LO:HI",
                                      "values:A,B,..."};

std::string_view kind_of(std::string_view spec) { return spec.substr(0, spec.find(':')); }

std::string_view form_of(std::string_view spec) {
  const auto* found = std::ranges::find(forms, kind_of(spec), kind_of);
  return found == std::end(forms) ? "" : *found;
}

void require(bool condition, std::string_view problem) {
  if (!condition) fail(ErrorKind::usage, "{}", problem);
}

double parse_bound(std::string_view text) {
  if (const std::optional<double> bound = typed_number(text)) return *bound;
  fail(ErrorKind::usage, "'{}' is not a number", text);
}

std::pair<double, double> parse_bounds(std::string_view spec) {
  if (std::ranges::count(spec, ':') != 2) fail(ErrorKind::usage, "the form is {}", form_of(spec));
  const size_t first = spec.find(':') + 1;
  const size_t second = spec.rfind(':') + 1;
  const double a = parse_bound(spec.substr(first, second - 1 - first));
  const double b = parse_bound(spec.substr(second));
  require(std::isfinite(static_cast<float>(a)) && std::isfinite(static_cast<float>(b)),
          "both numbers must be finite in float32");
  return {a, b};
}

std::vector<Number> parse_list(std::string_view list) {
  constexpr std::string_view padding = " \t\r\n[]";
  std::vector<Number> numbers;
  bool after_comma = true;
  for (size_t at = list.find_first_not_of(padding); at < list.size(); at = list.find_first_not_of(padding, at)) {
    const std::string_view word = list.substr(at, list.find_first_of(", \t\r\n[]", at) - at);
    if (word.empty()) {
      if (after_comma) fail(ErrorKind::usage, "value {} is missing", numbers.size() + 1);
    } else if (const std::optional<Number> number = parse_number(word)) {
      numbers.push_back(*number);
    } else {
      fail(ErrorKind::usage, "'{}' is not a number{}", word, word == "..." ? ": the print-out was cut short" : "");
    }
    after_comma = word.empty();
    at += std::max<size_t>(word.size(), 1);
  }
  return numbers;
}

Array listed_values(std::string_view list, const std::optional<Shape>& shape, std::optional<DType> dtype) {
  const std::vector<Number> numbers = parse_list(list);
  Array row = to_array(numbers, {numbers.size()}, Element::float32, dtype);
  const size_t count = shape ? element_count(*shape) : numbers.size();
  require(!numbers.empty() || (shape && count == 0), "the list is empty");
  if (!shape) return row;
  if (count == numbers.size()) return row.reshaped(*shape);
  if (count % numbers.size() != 0) {
    fail(ErrorKind::usage, "{} values do not fill shape {}, which has {} elements", numbers.size(), to_string(*shape),
         count);
  }
  return row.broadcast_to({count / numbers.size(), numbers.size()}).reshaped(*shape);
}

Array draw(TorchRandom& random, std::string_view spec, const Shape& shape) {
  const std::string_view kind = kind_of(spec);
  const auto [a, b] = parse_bounds(spec);
  if (kind == "normal") {
    require(b >= 0, "STD is negative");
    return random.normal(shape, a, b);
  }
  if (kind == "randint") {
    require(a == std::floor(a) && b == std::floor(b) && std::max(-a, b) <= 0x1p53,
            "LO and HI must be whole numbers within 2^53");
    require(a < b, "LO must be below HI, which is left out");
    return random.randint(shape, static_cast<int64_t>(a), static_cast<int64_t>(b));
  }
  const auto low = static_cast<float>(a);
  const auto high = static_cast<float>(b);
  require(std::isfinite(high - low), "HI - LO overflows float32");
  if (kind == "linspace") return torch_linspace(shape, low, high);
  require(a <= b, "LO is above HI");
  return random.uniform(shape, low, high);
}

}  // namespace

bool is_generated(std::string_view spec) { return spec.find(':') != std::string_view::npos && !form_of(spec).empty(); }

std::string generator_hint(std::string_view spec) {
  if (!form_of(spec).empty()) return fmt::format("; the form is {}", form_of(spec));
  if (parse_number(spec.substr(0, spec.find(',')))) return fmt::format("; for a list, write values:{}", spec);
  if (kind_of(spec) == spec || kind_of(spec).find_first_of("./") != std::string_view::npos) return {};
  return fmt::format("; inputs that are not files are {}",
                     join(std::vector<std::string>(std::begin(forms), std::end(forms))));
}

InputGenerator::InputGenerator(uint64_t seed) : random_(std::make_unique<TorchRandom>(seed)) {}

InputGenerator::~InputGenerator() = default;

Array InputGenerator::generate(std::string_view spec, const std::optional<Shape>& shape, const Shape& fallback,
                               std::optional<DType> dtype) {
  if (!is_generated(spec)) fail(ErrorKind::usage, "'{}' is not a generated input{}", spec, generator_hint(spec));
  try {
    if (kind_of(spec) == "values") return listed_values(spec.substr(spec.find(':') + 1), shape, dtype);
    return draw(*random_, spec, shape.value_or(fallback));
  } catch (const Error& error) {
    constexpr size_t quoted = 60;
    fail(error.kind(), "input '{}{}': {}", spec.substr(0, quoted), spec.size() > quoted ? "..." : "", error.what());
  }
}

}  // namespace sfpusim
