// Inputs made from a description, such as `uniform:0:1` or `values:1,2.5,nan`.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string_view>

#include "sim/array.hpp"

namespace sfpusim {

/// Whether `spec` describes values instead of naming a file.
bool is_generated(std::string_view spec);

/// PyTorch's CPU generator after `manual_seed`. Successive tensors continue one stream.
class InputGenerator {
 public:
  explicit InputGenerator(uint64_t seed);
  ~InputGenerator();

  /// Floats are float32, as PyTorch's are. A `values:` list is one row unless `shape` is given; the other kinds take
  /// `fallback` then.
  Array generate(std::string_view spec, const std::optional<Shape>& shape, const Shape& fallback);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace sfpusim
