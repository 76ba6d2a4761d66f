// Values on the host, in row-major order.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/buffer.hpp"

namespace sfpusim {

/// Empty for a scalar.
using Shape = std::vector<size_t>;

inline constexpr size_t max_rank = 32;
inline constexpr size_t max_elements = size_t{1} << 32;

/// Refuses a shape past `max_rank` or `max_elements`, so that nothing is allocated for it.
size_t element_count(const Shape& shape);

/// "9,5,160,96", or "scalar".
std::string to_string(const Shape& shape);
Shape parse_shape(std::string_view text);

/// NumPy's broadcasting rule.
Shape broadcast_shapes(const Shape& a, const Shape& b);

/// The index in `from` of element `index` of `to`, where `from` broadcasts to `to`.
size_t broadcast_index(size_t index, const Shape& from, const Shape& to);

/// float64 elements are doubles. The others are words (arch/format.hpp), so NaN payloads and raw bits survive.
enum class Element : uint8_t { float64, float32, bfloat16, int32, uint32, uint16 };

std::string_view name(Element element);

/// Immutable, so copies share their storage.
class Array {
 public:
  /// No elements.
  Array() = default;
  Array(Shape shape, Doubles values);
  Array(Shape shape, Element element, Words words);

  [[nodiscard]] const Shape& shape() const { return shape_; }
  [[nodiscard]] Element element() const { return element_; }
  [[nodiscard]] size_t size() const { return doubles().size() + words().size(); }

  /// The storage. One of the two is empty.
  [[nodiscard]] std::span<const double> doubles() const { return doubles_ ? *doubles_ : std::span<const double>(); }
  [[nodiscard]] std::span<const uint32_t> words() const { return words_ ? *words_ : std::span<const uint32_t>(); }

  double operator[](size_t index) const;
  /// Elements `first` onward as numbers: the fast way to go through an array of any element type.
  void read(size_t first, std::span<double> out) const;
  /// The same, but float64 elements stay where they are.
  [[nodiscard]] std::span<const double> view(size_t first, std::span<double> spare) const;

  [[nodiscard]] Array reshaped(Shape shape) const;
  [[nodiscard]] Array broadcast_to(const Shape& shape) const;

 private:
  Shape shape_{0};
  Element element_ = Element::float64;
  std::shared_ptr<const Doubles> doubles_;
  std::shared_ptr<const Words> words_;
};

}  // namespace sfpusim
