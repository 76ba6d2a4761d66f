// The tensors that PyTorch makes on an x86 CPU, bit for bit.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>

#include "sim/tensor/array.hpp"

namespace sfpusim {

/// The generator after `torch.manual_seed(seed)`.
class TorchRandom {
 public:
  explicit TorchRandom(uint64_t seed);
  ~TorchRandom();

  /// `torch.empty(shape).uniform_(low, high)`
  Array uniform(const Shape& shape, float low, float high);
  /// `torch.empty(shape).normal_(mean, deviation)`
  Array normal(const Shape& shape, double mean, double deviation);
  /// `torch.randint(low, high, shape)`: int32 if the range fits, and otherwise float64.
  Array randint(const Shape& shape, int64_t low, int64_t high);

 private:
  struct Twister;

  uint64_t draw64();
  float unit_float();
  double standard_normal();

  std::unique_ptr<Twister> twister_;
  std::optional<double> spare_normal_;
};

/// `torch.linspace(first, last, count).reshape(shape)`
Array torch_linspace(const Shape& shape, float first, float last);

}  // namespace sfpusim
