#include "kernels/language/builtins/operands.hpp"

namespace sfpusim::language {

// Both upload as float32, which changes no bit.

Words padded_with_ones(const Tensor& tensor, const Threads& host) {
  return upload(download(tensor, host), DType::float32, Layout::tiled, 1, host).words;
}

Tensor result_tensor(const TensorType& type, Words words, const RunOptions& options) {
  Tensor result =
      upload({type.shape, Element::float32, std::move(words)}, DType::float32, options.layout, 0, options.host);
  result.dtype = type.dtype;
  return result;
}

}  // namespace sfpusim::language
