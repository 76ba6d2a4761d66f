// An Array or a device Tensor, read as numbers in row-major order.
#pragma once

#include <bit>
#include <cmath>
#include <functional>
#include <memory>
#include <span>

#include "sim/tensor/tensor.hpp"

namespace sfpusim::explainer {

/// Elements that a thread takes at a time. Sums are kept for each piece, so none depends on the number of threads.
inline constexpr size_t piece_size = 8192;

inline constexpr double smallest_normal = 0x1p-126;

/// All NaNs are the same, but the two zeros are not: a later reciprocal tells them apart.
inline bool same_value(double a, double b) {
  return std::bit_cast<uint64_t>(a) == std::bit_cast<uint64_t>(b) || (std::isnan(a) && std::isnan(b));
}

bool broadcasts_to(const Shape& from, const Shape& to);

/// Copies share their storage.
class Values {
 public:
  Values() = default;
  explicit Values(Array array);
  /// A flat tensor is read in place.
  Values(std::shared_ptr<const Tensor> tensor, const Threads& host);

  [[nodiscard]] const Shape& shape() const { return shape_; }
  [[nodiscard]] size_t size() const { return size_; }

  [[gnu::always_inline]] double operator[](size_t index) const {
    const size_t at = stored_index(index);
    return doubles_ != nullptr ? doubles_[at] : value_of(words_[at], dtype_);
  }

  /// The element, before any broadcasting, that stands at `index`.
  [[nodiscard]] size_t stored_index(size_t index) const { return stored_size_ == size_ ? index : spread_index(index); }

  void gather(std::span<const size_t> indices, double* out) const;

  /// Copies nothing.
  [[nodiscard]] Values broadcast_to(const Shape& shape) const;
  [[nodiscard]] Array array(const Threads& host) const;

 private:
  [[nodiscard]] size_t spread_index(size_t index) const;

  Array array_;
  std::shared_ptr<const Tensor> tensor_;
  const double* doubles_ = nullptr;
  const uint32_t* words_ = nullptr;
  DType dtype_ = DType::float32;
  Shape stored_shape_;
  Shape shape_;
  size_t stored_size_ = 0;
  size_t size_ = 0;
};

/// `element(index)` for each index of the shape.
template <class Element>
Values tabulate(const Shape& shape, const Threads& host, Element element) {
  Doubles values(element_count(shape));
  parallel_blocks(values.size(), piece_size, host, [&](size_t first, size_t count) {
    for (size_t i = first; i < first + count; ++i) values[i] = element(i);
  });
  return Values(Array(shape, std::move(values)));
}

bool same_values(const Values& a, const Values& b);

}  // namespace sfpusim::explainer
