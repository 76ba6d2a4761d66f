// Goldens that take whole arrays, not one element at a time.
#pragma once

#include <map>
#include <optional>
#include <string>

#include "kernels/exact/meaning.hpp"

namespace sfpusim {

/// prod(x, dim, keepdim)
ArrayFunction product_function(const std::map<std::string, double>& given);

/// sum(x, dim, keepdim)
ArrayFunction sum_function(const std::map<std::string, double>& given);

/// matmul(x, y)
ArrayFunction matmul_function(const std::map<std::string, double>& given);

/// lane_products(x, lanes): each element times those that its SFPU lane met before it in its tile.
ArrayFunction lane_products_function(const std::map<std::string, double>& given);

/// The exact function of whole arrays that a meaning calls by this name, as in `prod(x, dim=1)`, if there is one.
std::optional<ArrayFunction> find_array_function(std::string_view name, const std::map<std::string, double>& params);

}  // namespace sfpusim
