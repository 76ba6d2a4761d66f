// Steps that graphs can call but text cannot define, such as the stages of a reduction.
#pragma once

#include <span>

#include "kernels/language/op.hpp"

namespace sfpusim::language {

struct BuiltinCall {
  const OpSettings& settings;
  std::vector<TensorType> operands;
  std::map<std::string, double> params;  ///< Those given, all by keyword. A dtype is its enumerator's number.
};

struct BuiltinNode {
  TensorType type;
  std::shared_ptr<const Procedure> procedure;
  Meaning meaning;  ///< Over the operands.
};

struct Builtin {
  std::string_view name;
  size_t operands;
  BuiltinNode (*make)(const BuiltinCall&);
};

std::span<const Builtin> all_builtins();

}  // namespace sfpusim::language
