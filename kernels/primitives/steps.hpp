// What makes each primitive and each exact function of whole arrays. kernels/primitive.cpp lists them by name, and
// docs/product.md and docs/random.md give their parameters.
#pragma once

#include "kernels/primitive.hpp"

namespace sfpusim {

PrimitiveNode make_multiply_along(const PrimitiveCall& call);
PrimitiveNode make_multiply_tiles(const PrimitiveCall& call);
PrimitiveNode make_host_fold(const PrimitiveCall& call);
PrimitiveNode make_drop_low_bits(const PrimitiveCall& call);
PrimitiveNode make_draw_below(const PrimitiveCall& call);

/// prod(x, dim, keepdim)
ArrayFunction product_function(const std::map<std::string, double>& given);

/// lane_products(x, lanes): each element times those that its SFPU lane met before it in its tile.
ArrayFunction lane_products_function(const std::map<std::string, double>& given);

/// `function` of a primitive's first operand.
inline Meaning meaning_of(ArrayFunction function) {
  return {.kind = Meaning::Kind::array_function,
          .array_function = std::move(function),
          .operands = {{.kind = Meaning::Kind::argument}}};
}

}  // namespace sfpusim
