#include "kernels/exact/functions.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "kernels/exact/scalar.hpp"
#include "kernels/exact/vector.hpp"

namespace sfpusim {
namespace {

using Alias = std::pair<std::string_view, std::string_view>;

constexpr auto aliases = std::to_array<Alias>({
    {"absolute", "abs"},
    {"arccos", "acos"},
    {"arccosh", "acosh"},
    {"arcsin", "asin"},
    {"arcsinh", "asinh"},
    {"arctan", "atan"},
    {"arctan2", "atan2"},
    {"arctanh", "atanh"},
    {"bitwise_left_shift", "left_shift"},
    {"bitwise_right_shift", "right_shift"},
    {"clip", "clamp"},
    {"divide", "div"},
    {"expit", "sigmoid"},
    {"full_like", "fill"},
    {"greater", "gt"},
    {"greater_equal", "ge"},
    {"gte", "ge"},
    {"less", "lt"},
    {"less_equal", "le"},
    {"logsigmoid", "log_sigmoid"},
    {"lte", "le"},
    {"max", "maximum"},
    {"min", "minimum"},
    {"multiply", "mul"},
    {"negative", "neg"},
    {"not_equal", "ne"},
    {"power", "pow"},
    {"reciprocal", "recip"},
    {"sigmoid_accurate", "sigmoid"},
    {"subtract", "sub"},
    {"swish", "silu"},
    {"true_divide", "div"},
});

std::vector<Function> sorted_functions() {
  std::vector<Function> all = vector_functions();
  for (Function& function : scalar_functions()) all.push_back(std::move(function));
  std::ranges::sort(all, {}, &Function::name);
  return all;
}

}  // namespace

std::span<const Function> all_functions() {
  static const std::vector<Function> all = sorted_functions();
  return all;
}

const Function* find_function(std::string_view name) {
  for (const auto& [alias, target] : aliases) {
    if (alias == name) name = target;
  }
  const std::span<const Function> all = all_functions();
  const auto found = std::ranges::lower_bound(all, name, {}, &Function::name);
  return found != all.end() && found->name == name ? &*found : nullptr;
}

}  // namespace sfpusim
