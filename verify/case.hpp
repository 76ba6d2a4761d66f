// Everything that decides a result. Every command and API takes one.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "kernels/language/op.hpp"

namespace sfpusim {

struct Input {
  std::string spec;            ///< A file or a generator such as "uniform:0:1". With `data`, only a label.
  std::optional<Array> data;   ///< Values already in memory.
  std::optional<Shape> shape;  ///< By default the case's.
  std::optional<DType> dtype;  ///< By default the case's.
};

/// A result passes if it passes every check that is set. With none set, the op's default applies.
struct Checks {
  std::optional<double> pcc;
  std::optional<double> max_ulp;
  bool tosa = false;
};

struct Case {
  OpSource op;
  OpSettings settings;
  std::optional<DType> dtype;  ///< By default bfloat16; with `raw`, what the width of the input suggests.
  std::vector<Input> inputs;   ///< With none, the op's default ranges.
  std::optional<Shape> shape;  ///< Of generated inputs, or of a random op's result.
  std::string golden;          ///< An expression or a file. By default the op's meaning.
  std::optional<Array> golden_data;
  Checks checks;
  int cores = 0;              ///< 0 is the chip's default.
  bool round_inputs = false;  ///< The golden sees the inputs as the device got them.
};

}  // namespace sfpusim
