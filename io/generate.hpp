// Inputs made from a description, such as `uniform:0:1` or `values:1,2.5,nan`.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "arch/format.hpp"
#include "sim/tensor/array.hpp"

namespace sfpusim {

class TorchRandom;

/// Whether `spec` describes values instead of naming a file.
bool is_generated(std::string_view spec);

/// For a `spec` that names no file: "; " and what may have been meant, or nothing.
std::string generator_hint(std::string_view spec);

/// PyTorch's CPU generator after `manual_seed`. Successive tensors continue one stream.
class InputGenerator {
 public:
  explicit InputGenerator(uint64_t seed);
  ~InputGenerator();

  /// Floats are float32, as PyTorch's are. A `values:` list is one row unless `shape` is given; the other kinds take
  /// `fallback` then. `dtype` says what bit patterns in a list mean.
  Array generate(std::string_view spec, const std::optional<Shape>& shape, const Shape& fallback,
                 std::optional<DType> dtype = {});

 private:
  std::unique_ptr<TorchRandom> random_;
};

}  // namespace sfpusim
