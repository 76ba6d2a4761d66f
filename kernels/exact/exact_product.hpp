// The reference for products: the only user of Boost.Multiprecision here.
#pragma once

#include <optional>

#include "base/threads.hpp"
#include "sim/tensor/array.hpp"

namespace sfpusim {

/// A shape seen from the dimension that is reduced: `outer` x `length` x `inner`.
struct Reduction {
  size_t outer = 1;
  size_t length = 1;
  size_t inner = 1;
  Shape result;
};

/// Without `dim`, every dimension is reduced.
Reduction reduction_of(const Shape& shape, std::optional<size_t> dim, bool keepdim);

/// Each product is formed with at least 256 significant bits and a 64-bit exponent, and then rounded to a double.
/// Zeros, infinities and NaNs combine as in IEEE 754. An empty product is 1.
Array exact_product(const Array& values, const Reduction& reduction, const Threads& host = {});

/// The product of a short list.
double exact_product(std::span<const double> factors);

}  // namespace sfpusim
