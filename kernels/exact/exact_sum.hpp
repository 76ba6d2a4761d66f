// The references for matrix products and sums.
#pragma once

#include "kernels/exact/exact_product.hpp"

namespace sfpusim {

/// `batches` products of `rows` x `depth` by `depth` x `columns`.
struct MatmulShape {
  size_t batches = 1;
  size_t rows = 1;
  size_t depth = 1;
  size_t columns = 1;
  bool left_shared = false;  ///< One matrix serves every batch.
  bool right_shared = false;
  Shape result;
};

/// The right operand is one matrix, or has the left's leading dimensions.
MatmulShape matmul_shape(const Shape& left, const Shape& right);

/// Sums are taken in doubles, which is 2^29 times finer than any Dst.
Array exact_matmul(const Array& left, const Array& right, const MatmulShape& shape, const Threads& host = {});

/// A sum as a product with ones: on the right if the last dimension is reduced, and otherwise on the left.
MatmulShape sum_as_matmul(const Reduction& reduction, bool last_dimension);

Array exact_sum(const Array& values, const Reduction& reduction, const Threads& host = {});

/// `count` ones.
Array ones(size_t count);

}  // namespace sfpusim
