#include "kernels/primitive.hpp"

#include "kernels/primitives/steps.hpp"

namespace sfpusim {

std::span<const Primitive> all_primitives() {
  static constexpr Primitive primitives[] = {
      {"multiply_along", 1, make_multiply_along}, {"multiply_tiles", 1, make_multiply_tiles},
      {"host_fold", 1, make_host_fold},           {"drop_low_bits", 1, make_drop_low_bits},
      {"draw_below", 2, make_draw_below},
  };
  return primitives;
}

std::optional<ArrayFunction> find_array_function(std::string_view name, const std::map<std::string, double>& params) {
  if (name == "prod") return product_function(params);
  if (name == "lane_products") return lane_products_function(params);
  return std::nullopt;
}

}  // namespace sfpusim
