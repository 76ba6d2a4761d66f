#include "kernels/exact/array_functions.hpp"

#include "base/error.hpp"
#include "kernels/exact/exact_product.hpp"
#include "kernels/exact/exact_sum.hpp"
#include "kernels/exact/parameters.hpp"
#include "kernels/exact/tile_order.hpp"

namespace sfpusim {

ArrayFunction product_function(const std::map<std::string, double>& given) {
  const Parameters params("prod", given, {"dim", "keepdim"});
  return {"prod", [params](std::span<const Array> operands, const Threads& host) {
            const Shape& shape = operands[0].shape();
            return exact_product(operands[0], reduction_of(shape, params.dimension(shape), params.flag("keepdim")),
                                 host);
          }};
}

ArrayFunction sum_function(const std::map<std::string, double>& given) {
  const Parameters params("sum", given, {"dim", "keepdim"});
  return {"sum", [params](std::span<const Array> operands, const Threads& host) {
            if (operands.size() != 1) fail(ErrorKind::usage, "sum takes one tensor, not {}", operands.size());
            const Shape& shape = operands[0].shape();
            return exact_sum(operands[0], reduction_of(shape, params.dimension(shape), params.flag("keepdim")), host);
          }};
}

ArrayFunction matmul_function(const std::map<std::string, double>& given) {
  if (!given.empty()) fail(ErrorKind::usage, "matmul takes two tensors, and no number");
  return {"matmul", [](std::span<const Array> operands, const Threads& host) {
            if (operands.size() != 2) fail(ErrorKind::usage, "matmul takes two tensors, not {}", operands.size());
            return exact_matmul(operands[0], operands[1], matmul_shape(operands[0].shape(), operands[1].shape()), host);
          }};
}

ArrayFunction lane_products_function(const std::map<std::string, double>& given) {
  // 64 lanes take four rows of Dst at a time. 32 take their even columns, and then their odd ones.
  const bool halves = Parameters("lane_products", given, {"lanes"}).whole("lanes", 32, 64) != 64;
  return {"lane_products", [halves](std::span<const Array> operands, const Threads& /*host*/) {
            const Array tiles = in_tile_order(operands[0]);
            Doubles running(tiles.doubles().begin(), tiles.doubles().end());
            for (size_t at = 0; at < running.size(); ++at) {
              if (halves && at % 2 == 1) {
                running[at] *= running[at - 1];
              } else if (at % tile_size >= 64) {
                running[at] *= running[at - (halves ? 63 : 64)];
              }
            }
            return from_tile_order(running, operands[0].shape());
          }};
}

std::optional<ArrayFunction> find_array_function(std::string_view name, const std::map<std::string, double>& params) {
  if (name == "prod") return product_function(params);
  if (name == "sum") return sum_function(params);
  if (name == "matmul") return matmul_function(params);
  if (name == "lane_products") return lane_products_function(params);
  return std::nullopt;
}

}  // namespace sfpusim
