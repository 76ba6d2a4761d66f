// Steps that graphs can call but text cannot define, such as the stages of a reduction.
#pragma once

#include <span>

#include "kernels/op.hpp"

namespace sfpusim {

struct PrimitiveCall {
  const OpSettings& settings;
  std::vector<TensorType> operands;
  std::map<std::string, double> params;  ///< Those given, all by keyword. A dtype is its enumerator's number.
};

struct PrimitiveNode {
  TensorType type;
  std::shared_ptr<const Procedure> procedure;
  Meaning meaning;  ///< Over the operands.
};

struct Primitive {
  std::string_view name;
  size_t operands;
  PrimitiveNode (*make)(const PrimitiveCall&);
};

std::span<const Primitive> all_primitives();

/// The exact function of whole arrays that a meaning calls by this name, as in `prod(x, dim=1)`, if there is one.
std::optional<ArrayFunction> find_array_function(std::string_view name, const std::map<std::string, double>& params);

}  // namespace sfpusim
