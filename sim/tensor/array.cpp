#include "sim/tensor/array.hpp"

#include <algorithm>
#include <array>
#include <charconv>

#include "arch/format.hpp"
#include "base/error.hpp"

namespace sfpusim {
namespace {

void require_count(const Shape& shape, size_t count) {
  if (element_count(shape) != count) {
    fail(ErrorKind::input, "shape {} has {} elements, but there are {} values", to_string(shape), element_count(shape),
         count);
  }
}

template <class Buffer>
Buffer broadcast_values(const Buffer& values, const Shape& from, const Shape& to) {
  Buffer result(element_count(to));
  const size_t width = to.back();
  const bool repeats = from.empty() || from.back() == 1;
  for (size_t first = 0; first < result.size(); first += width) {
    const auto* row = &values[broadcast_index(first, from, to)];
    if (repeats) {
      std::fill_n(&result[first], width, *row);
    } else {
      std::copy_n(row, width, &result[first]);
    }
  }
  return result;
}

}  // namespace

size_t element_count(const Shape& shape) {
  if (shape.size() > max_rank) fail(ErrorKind::input, "rank {} is above the limit of {}", shape.size(), max_rank);
  size_t count = 1;
  bool empty = false;
  for (const size_t extent : shape) {
    if (extent > max_elements / count) {
      fail(ErrorKind::input, "shape {} is above the limit of {} elements", to_string(shape), max_elements);
    }
    empty = empty || extent == 0;
    count *= std::max<size_t>(extent, 1);
  }
  return empty ? 0 : count;
}

std::string to_string(const Shape& shape) {
  std::string text;
  for (const size_t extent : shape) text += (text.empty() ? "" : ",") + std::to_string(extent);
  return shape.empty() ? "scalar" : text;
}

Shape parse_shape(std::string_view text) {
  std::string plain;
  for (const char c : text) {
    if (std::string_view("[]()").find(c) == std::string_view::npos) plain += c == 'x' ? ',' : c;
  }
  Shape shape;
  if (plain == "scalar") return shape;
  const char* at = plain.data();
  const char* end = at + plain.size();
  const auto skip_blanks = [&] { at = std::find_if(at, end, [](char c) { return c != ' '; }); };
  for (skip_blanks(); at != end; skip_blanks()) {
    size_t extent = 0;
    const auto [next, error] = std::from_chars(at, end, extent);
    if (error != std::errc()) {
      fail(ErrorKind::usage, "shape '{}' is not a list of whole numbers, such as 9,5,160,96", text);
    }
    shape.push_back(extent);
    at = next;
    skip_blanks();
    if (at != end && *at == ',') ++at;
  }
  element_count(shape);
  return shape;
}

Shape broadcast_shapes(const Shape& a, const Shape& b) {
  Shape result = a.size() > b.size() ? a : b;
  for (size_t back = 1; back <= std::min(a.size(), b.size()); ++back) {
    const size_t left = a[a.size() - back];
    const size_t right = b[b.size() - back];
    if (left != right && left != 1 && right != 1) {
      fail(ErrorKind::input, "shapes {} and {} do not broadcast: {} against {}", to_string(a), to_string(b), left,
           right);
    }
    result[result.size() - back] = left == 1 ? right : left;
  }
  return result;
}

size_t broadcast_index(size_t index, const Shape& from, const Shape& to) {
  size_t result = 0;
  size_t stride = 1;
  for (size_t back = 1; back <= from.size(); ++back) {
    const size_t extent = from[from.size() - back];
    if (extent != 1) result += index % extent * stride;
    index /= to[to.size() - back];
    stride *= extent;
  }
  return result;
}

std::string_view name(Element element) {
  constexpr std::array names{"float64", "float32", "bfloat16", "int32", "uint32", "uint16"};
  return names.at(static_cast<size_t>(element));
}

Array::Array(Shape shape, Doubles values)
    : shape_(std::move(shape)), doubles_(std::make_shared<const Doubles>(std::move(values))) {
  require_count(shape_, size());
}

Array::Array(Shape shape, Element element, Words words)
    : shape_(std::move(shape)), element_(element), words_(std::make_shared<const Words>(std::move(words))) {
  if (element == Element::float64) fail(ErrorKind::usage, "float64 elements do not fit in 32-bit words");
  require_count(shape_, size());
}

double Array::operator[](size_t index) const {
  double value = 0;
  read(index, {&value, 1});
  return value;
}

void Array::read(size_t first, std::span<double> out) const {
  if (element_ == Element::float64) {
    std::copy_n(doubles().data() + first, out.size(), out.data());
    return;
  }
  const std::span<const uint32_t> in = words().subspan(first, out.size());
  if (element_ == Element::float32 || element_ == Element::bfloat16) {
    // The compiler makes vectors only of a loop whose count it knows.
    constexpr size_t step = 8;
    size_t i = 0;
    for (; i + step <= in.size(); i += step) {
      for (size_t lane = 0; lane < step; ++lane) out[i + lane] = float_of(in[i + lane]);
    }
    for (; i < in.size(); ++i) out[i] = float_of(in[i]);
  } else if (element_ == Element::int32) {
    std::transform(in.begin(), in.end(), out.begin(), [](uint32_t word) { return static_cast<int32_t>(word); });
  } else {
    std::copy(in.begin(), in.end(), out.begin());
  }
}

std::span<const double> Array::view(size_t first, std::span<double> spare) const {
  if (element_ == Element::float64) return doubles().subspan(first, spare.size());
  read(first, spare);
  return spare;
}

Array Array::reshaped(Shape shape) const {
  require_count(shape, size());
  Array result = *this;
  result.shape_ = std::move(shape);
  return result;
}

Array Array::broadcast_to(const Shape& shape) const {
  if (broadcast_shapes(shape_, shape) != shape) {
    fail(ErrorKind::input, "shape {} does not broadcast to {}", to_string(shape_), to_string(shape));
  }
  if (element_count(shape) == size()) return reshaped(shape);
  if (element_ == Element::float64) return {shape, broadcast_values(*doubles_, shape_, shape)};
  return {shape, element_, broadcast_values(*words_, shape_, shape)};
}

}  // namespace sfpusim
