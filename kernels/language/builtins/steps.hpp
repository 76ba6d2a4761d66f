// What makes each builtin. builtins.cpp lists them by name; docs/product.md and docs/random.md give their parameters.
#pragma once

#include "kernels/language/builtins/builtins.hpp"

namespace sfpusim::language {

BuiltinNode make_multiply_along(const BuiltinCall& call);
BuiltinNode make_multiply_tiles(const BuiltinCall& call);
BuiltinNode make_multiply_matrices(const BuiltinCall& call);
BuiltinNode make_add_along(const BuiltinCall& call);
BuiltinNode make_host_fold(const BuiltinCall& call);
BuiltinNode make_drop_low_bits(const BuiltinCall& call);
BuiltinNode make_draw_below(const BuiltinCall& call);

/// `function` of a builtin's first operand.
inline Meaning meaning_of(ArrayFunction function) {
  return {.kind = Meaning::Kind::array_function,
          .array_function = std::move(function),
          .operands = {{.kind = Meaning::Kind::argument}}};
}

}  // namespace sfpusim::language
