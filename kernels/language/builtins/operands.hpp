// The tensors that a builtin takes and gives, as words.
#pragma once

#include "sim/launch/graph.hpp"

namespace sfpusim::language {

/// The tensor's words in ttnn's layout, with 1.0 wherever it has no element.
Words padded_with_ones(const Tensor& tensor, const Threads& host);

/// A procedure's result, from row-major words that are already values of the dtype.
Tensor result_tensor(const TensorType& type, Words words, const RunOptions& options);

}  // namespace sfpusim::language
