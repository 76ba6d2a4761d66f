#include "kernels/exact/parameters.hpp"

#include <algorithm>
#include <cmath>

#include "base/names.hpp"

namespace sfpusim {

Parameters::Parameters(std::string_view owner, std::map<std::string, double> given,
                       std::initializer_list<std::string> known)
    : owner_(owner), given_(std::move(given)) {
  for (const auto& [name, value] : given_) {
    if (std::ranges::find(known, name) != known.end()) continue;
    fail(ErrorKind::usage, "'{}' has no parameter '{}'{}", owner, name, suggestion(name, {known.begin(), known.end()}));
  }
}

bool Parameters::flag(const std::string& name) const { return number(name).value_or(0) != 0; }

std::optional<double> Parameters::number(const std::string& name) const {
  return given_.contains(name) ? std::optional(given_.at(name)) : std::nullopt;
}

std::optional<int> Parameters::whole(const std::string& name, int least, int most) const {
  if (!given_.contains(name)) return std::nullopt;
  const double value = given_.at(name);
  if (value != std::trunc(value) || value < least || value > most) {
    fail(ErrorKind::usage, "'{}' needs a whole number from {} to {} for '{}', not {}", owner_, least, most, name,
         value);
  }
  return static_cast<int>(value);
}

DType Parameters::float_dtype(const std::string& name, DType fallback) const {
  const std::optional<int> code = whole(name, 0, static_cast<int>(DType::uint16));
  const DType dtype = code ? static_cast<DType>(*code) : fallback;
  require_float(dtype);
  return dtype;
}

std::optional<size_t> Parameters::dimension(const Shape& shape) const {
  if (!given_.contains("dim")) return std::nullopt;
  const double dim = given_.at("dim");
  const auto rank = static_cast<double>(std::max<size_t>(shape.size(), 1));
  if (dim != std::trunc(dim) || dim < -rank || dim >= rank) {
    fail(ErrorKind::usage, "dim {} is not a dimension of shape {}; choose from {} to {}", dim, to_string(shape), -rank,
         rank - 1);
  }
  return static_cast<size_t>(dim < 0 ? dim + rank : dim);
}

void Parameters::require_float(DType operand) const {
  if (is_integer(operand)) fail(ErrorKind::unsupported, "'{}' works on floats, not on {}", owner_, name(operand));
}

}  // namespace sfpusim
