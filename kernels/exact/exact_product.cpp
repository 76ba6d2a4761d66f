#include "kernels/exact/exact_product.hpp"

#include <algorithm>
#include <bit>
#include <boost/multiprecision/cpp_int.hpp>
#include <cmath>

namespace sfpusim {
namespace {

namespace mp = boost::multiprecision;

constexpr unsigned kept_bits = 256;
constexpr unsigned word_bits = 64;

/// Room for the kept bits, a word of slack above them and a word-sized factor.
using Significand = mp::number<mp::cpp_int_backend<kept_bits + 2 * word_bits, kept_bits + 2 * word_bits,
                                                   mp::unsigned_magnitude, mp::unchecked, void>>;

/// significand x pending x 2^exponent x special. Short significands are gathered in `pending` while they fit a word.
class Product {
 public:
  void multiply(double factor) {
    if (factor == 0 || !std::isfinite(factor)) {
      special_ *= factor;
      return;
    }
    if (factor < 0) special_ = -special_;
    const auto bits = std::bit_cast<uint64_t>(std::abs(factor));
    const auto field = static_cast<int64_t>(bits >> 52);
    const uint64_t whole = field == 0 ? bits << 1 : (bits & ((uint64_t{1} << 52) - 1)) | uint64_t{1} << 52;
    const int zeros = std::countr_zero(whole);
    const uint64_t odd = whole >> zeros;
    exponent_ += field - 1075 + zeros;
    if (std::countl_zero(pending_) + std::countl_zero(odd) < static_cast<int>(word_bits)) settle();
    pending_ *= odd;
  }

  double rounded() {
    if (std::abs(special_) != 1) return special_;
    settle();
    const auto excess = static_cast<unsigned>(std::max<int64_t>(int64_t{1} + mp::msb(significand_) - word_bits, 0));
    // The significand is odd unless bits were dropped, so whatever is cut here is not zero: it is the sticky bit.
    const uint64_t top = static_cast<uint64_t>(Significand(significand_ >> excess)) | 1;
    const auto exponent = static_cast<int>(std::clamp<int64_t>(exponent_ + excess, -4096, 4096));
    return special_ * std::ldexp(static_cast<double>(top), exponent);
  }

 private:
  void settle() {
    significand_ *= pending_;
    pending_ = 1;
    if (mp::msb(significand_) < kept_bits + word_bits) return;
    significand_ >>= word_bits;
    exponent_ += word_bits;
  }

  Significand significand_ = 1;
  uint64_t pending_ = 1;
  int64_t exponent_ = 0;
  double special_ = 1;  ///< The sign, times every zero, infinity and NaN.
};

/// Neighbouring products are formed together, so that each row of factors is read once.
constexpr size_t side_by_side = 64;

void multiply_columns(const Array& values, const Reduction& reduction, size_t result, std::span<double> out) {
  const size_t first = result / reduction.inner * reduction.length * reduction.inner + result % reduction.inner;
  std::vector<Product> products(out.size());
  for (size_t step = 0; step < reduction.length; ++step) {
    values.read(first + step * reduction.inner, out);
    for (size_t i = 0; i < out.size(); ++i) products[i].multiply(out[i]);
  }
  for (size_t i = 0; i < out.size(); ++i) out[i] = products[i].rounded();
}

}  // namespace

Reduction reduction_of(const Shape& shape, std::optional<size_t> dim, bool keepdim) {
  Reduction reduction;
  for (size_t i = 0; i < shape.size(); ++i) {
    const bool reduced = !dim || i == *dim;
    (reduced ? reduction.length : i < *dim ? reduction.outer : reduction.inner) *= shape[i];
    if (!reduced || keepdim) reduction.result.push_back(reduced ? 1 : shape[i]);
  }
  return reduction;
}

Array exact_product(const Array& values, const Reduction& reduction, const Threads& host) {
  Doubles result(reduction.outer * reduction.inner);
  parallel_blocks(result.size(), 4 * side_by_side, host, [&](size_t first, size_t count) {
    for (size_t at = first, width = 0; at < first + count; at += width) {
      width = std::min({side_by_side, first + count - at, reduction.inner - at % reduction.inner});
      multiply_columns(values, reduction, at, {&result[at], width});
    }
  });
  return {reduction.result, std::move(result)};
}

double exact_product(std::span<const double> factors) {
  Product product;
  for (const double factor : factors) product.multiply(factor);
  return product.rounded();
}

}  // namespace sfpusim
