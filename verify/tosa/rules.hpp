// TOSA's rules for accepting a result. docs/tosa.md states them; each is checked in the file of its name.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "sim/tensor/array.hpp"
#include "verify/tosa/interval.hpp"

namespace sfpusim::tosa {

struct Exact {};

struct Ulp {
  double away_from_zero = 0;
  double toward_zero = 0;
};

struct ReduceProduct {
  double factors = 0;
  std::optional<double> fraction_bits;  ///< By default the format's.
};

struct Relative {
  double max = 0;
  double scale = 0;
  double ulp_bound = 0;
};

struct AbsError {
  double lower_bound = 0;
  double normal_divisor = 1;
  bool bound_as_magnitude = false;
  double base_bound = 0;
  double max_compare = 0;
};

struct DotProduct {
  double data_set = 0;
  double abs_bound = 0;
  double variance_bound = 0;
};

struct FpSpecial {};

struct RescaleInexact {
  bool unsigned_data = false;
};

using Rule = std::variant<Exact, Ulp, ReduceProduct, Relative, AbsError, DotProduct, FpSpecial, RescaleInexact>;

/// Whether the rule reads a tensor of bounds.
bool uses_bounds(const Rule& rule);

struct Tensors {
  Array reference;
  Array implementation;
  std::optional<Array> bounds;
  std::optional<FloatFormat> format;  ///< Of the implementation; none for integers.
  int integer_bits = 32;
};

struct Failure {
  size_t index = 0;
  double reference = 0;
  double value = 0;
  Allowed allowed;
};

struct Outcome {
  bool passed = true;
  std::string rule;  ///< With its figures: "REDUCE_PRODUCT (n = 3, relative error 0.01176)".
  Shape shape;
  size_t failed_elements = 0;
  std::vector<Failure> failures;  ///< The first few.
  double bound_used = 0;          ///< The largest error as a share of its bound: above 1 for a failure.
  std::string message;            ///< Why it failed: the element, its value, the allowed interval and the rule.
  std::vector<std::string> warnings;
};

/// The one entry point. Tensors that do not suit the rule are an Error, never an Outcome.
///
///     verify(ReduceProduct{.factors = 8}, {golden, output, {}, float_format(DType::bfloat16)})
Outcome verify(const Rule& rule, const Tensors& tensors);

/// "element [0,3] is 4.5, but the reference 4 allows [3.96875, 4.03125]"
std::string to_string(const Failure& failure, const Shape& shape);

}  // namespace sfpusim::tosa
