#include "verify/explain/values.hpp"

#include <algorithm>

namespace sfpusim::explainer {
namespace {

DType dtype_for(Element element) {
  if (element == Element::int32) return DType::int32;
  return element == Element::uint32 || element == Element::uint16 ? DType::uint32 : DType::float32;
}

}  // namespace

bool broadcasts_to(const Shape& from, const Shape& to) {
  return from.size() <= to.size() &&
         std::equal(from.rbegin(), from.rend(), to.rbegin(), [](size_t a, size_t b) { return a == b || a == 1; });
}

Values::Values(Array array)
    : array_(std::move(array)),
      doubles_(array_.element() == Element::float64 ? array_.doubles().data() : nullptr),
      words_(array_.words().data()),
      dtype_(dtype_for(array_.element())),
      stored_shape_(array_.shape()),
      shape_(array_.shape()),
      stored_size_(array_.size()),
      size_(array_.size()) {}

Values::Values(std::shared_ptr<const Tensor> tensor, const Threads& host) {
  if (tensor->layout != Layout::flat) {
    *this = Values(download(*tensor, host));
    return;
  }
  tensor_ = std::move(tensor);
  words_ = tensor_->words.data();
  dtype_ = tensor_->dtype;
  shape_ = stored_shape_ = tensor_->shape;
  size_ = stored_size_ = element_count(shape_);
}

size_t Values::spread_index(size_t index) const {
  return stored_size_ == 1 ? 0 : broadcast_index(index, stored_shape_, shape_);
}

void Values::gather(std::span<const size_t> indices, double* out) const {
  if (stored_size_ == 1) {
    std::fill_n(out, indices.size(), (*this)[0]);
  } else if (stored_size_ == size_ && doubles_ == nullptr && !is_integer(dtype_)) {
    for (const size_t index : indices) *out++ = float_of(words_[index]);
  } else if (stored_size_ == size_ && doubles_ != nullptr) {
    for (const size_t index : indices) *out++ = doubles_[index];
  } else {
    for (const size_t index : indices) *out++ = (*this)[index];
  }
}

Values Values::broadcast_to(const Shape& shape) const {
  Values spread = *this;
  spread.shape_ = shape;
  spread.size_ = element_count(shape);
  return spread;
}

Array Values::array(const Threads& host) const {
  const Array stored = tensor_ ? download(*tensor_, host) : array_;
  return stored_shape_ == shape_ ? stored : stored.broadcast_to(shape_);
}

bool same_values(const Values& a, const Values& b) {
  for (size_t i = 0; i < a.size(); ++i) {
    if (!same_value(a[i], b[i])) return false;
  }
  return true;
}

}  // namespace sfpusim::explainer
