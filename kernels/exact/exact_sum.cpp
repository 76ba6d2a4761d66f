#include "kernels/exact/exact_sum.hpp"

#include <algorithm>

#include "base/error.hpp"

namespace sfpusim {

MatmulShape matmul_shape(const Shape& left, const Shape& right) {
  if (left.size() < 2 || right.size() < 2 || left.back() != right[right.size() - 2]) {
    fail(ErrorKind::usage, "matmul needs shapes that end in M,K and K,N, not {} and {}", to_string(left),
         to_string(right));
  }
  const Shape batch(left.begin(), left.end() - 2);
  const Shape right_batch(right.begin(), right.end() - 2);
  const bool shared = element_count(right_batch) == 1 && right.size() <= left.size();
  if (!shared && batch != right_batch) {
    fail(ErrorKind::usage,
         "matmul's second operand must be one matrix, or one for each of the first's, not {} after {}",
         to_string(right), to_string(left));
  }
  Shape result = left;
  result.back() = right.back();
  return {element_count(batch), left[left.size() - 2], left.back(), right.back(), false, shared, result};
}

Array exact_matmul(const Array& left, const Array& right, const MatmulShape& shape, const Threads& host) {
  Doubles factors(right.size());
  right.read(0, factors);
  Doubles result(element_count(shape.result));
  std::ranges::fill(result, 0);
  parallel_for(result.empty() ? 0 : shape.batches * shape.rows, host, [&](size_t row) {
    const size_t first = (shape.left_shared ? row % shape.rows : row) * shape.depth;
    const double* from = factors.data() + (shape.right_shared ? 0 : row / shape.rows * shape.depth * shape.columns);
    double* sums = result.data() + row * shape.columns;
    for (size_t k = 0; k < shape.depth; ++k, from += shape.columns) {
      const double factor = left[first + k];
      for (size_t column = 0; column < shape.columns; ++column) sums[column] += factor * from[column];
    }
  });
  return {shape.result, std::move(result)};
}

MatmulShape sum_as_matmul(const Reduction& reduction, bool last_dimension) {
  if (last_dimension) return {1, reduction.outer, reduction.length, 1, false, true, reduction.result};
  return {reduction.outer, 1, reduction.length, reduction.inner, true, false, reduction.result};
}

Array exact_sum(const Array& values, const Reduction& reduction, const Threads& host) {
  return exact_matmul(ones(reduction.length), values, sum_as_matmul(reduction, false), host);
}

Array ones(size_t count) { return {{count}, Element::float32, Words(count, 0x3f80'0000)}; }

}  // namespace sfpusim
