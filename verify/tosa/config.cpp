#include "verify/tosa/config.hpp"

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>

#include "base/error.hpp"
#include "base/names.hpp"

namespace sfpusim::tosa {
namespace {

const Json* member(const Json* object, const char* key) {
  return object != nullptr && object->contains(key) ? &object->at(key) : nullptr;
}

/// One of a tensor's `..._info` objects. If it is absent, even its required numbers are 0.
class Info {
 public:
  Info(const Json& tensor, const char* name) : name_(name), object_(member(&tensor, name)) {
    if (object_ != nullptr && !object_->is_object()) fail(ErrorKind::input, "'{}' must be an object", name);
  }

  [[nodiscard]] bool has(const char* key) const { return member(object_, key) != nullptr; }

  [[nodiscard]] double number(const char* key, std::optional<double> fallback = {}) const {
    const Json* value = member(object_, key);
    if (value == nullptr && object_ != nullptr && !fallback) fail(ErrorKind::input, "'{}' lacks '{}'", name_, key);
    if (value == nullptr) return fallback.value_or(0);
    require(value->is_number(), key, "a number");
    return value->get<double>();
  }

  [[nodiscard]] double size(const char* key, std::optional<double> fallback = {}) const {
    const double value = number(key, fallback);
    require(value >= 0, key, "0 or more");
    return value;
  }

  [[nodiscard]] double count(const char* key) const {
    const double value = size(key);
    require(value == std::floor(value), key, "a whole number");
    return value;
  }

  [[nodiscard]] bool flag(const char* key) const {
    const Json* value = member(object_, key);
    require(value == nullptr || value->is_boolean(), key, "true or false");
    return value != nullptr && value->get<bool>();
  }

  void require(bool condition, const char* key, std::string_view expected) const {
    if (!condition) fail(ErrorKind::input, "'{}' in '{}' must be {}", key, name_, expected);
  }

 private:
  const char* name_;
  const Json* object_;
};

Rule parse_ulp(const Json& tensor) {
  const Info info(tensor, "ulp_info");
  return Ulp{info.size("ulp"), info.size("ulp_lower", info.size("ulp"))};
}

/// Once configs had a `data_type`, the fraction bits came from it, and a stray `m` means nothing.
Rule parse_reduce_product(const Json& tensor) {
  const Info info(tensor, "reduce_product_info");
  ReduceProduct rule{.factors = info.count("n")};
  if (info.has("m") && !tensor.contains("data_type")) rule.fraction_bits = info.count("m");
  return rule;
}

Rule parse_relative(const Json& tensor) {
  const Info info(tensor, "relative_info");
  return Relative{info.number("max"), info.number("scale"), info.number("ulp_bound")};
}

Rule parse_abs_error(const Json& tensor) {
  const Info info(tensor, "abs_error_info");
  const AbsError rule{info.number("lower_bound", 0), info.number("normal_divisor", 1), info.flag("bound_as_magnitude"),
                      info.number("base_bound", 0), info.number("max_compare", 0)};
  info.require(rule.normal_divisor > 0, "normal_divisor", "above 0");
  return rule;
}

Rule parse_dot_product(const Json& tensor) {
  const Info info(tensor, "dot_product_info");
  if (info.has("ks") && !info.has("ksb")) {  // The name and the limits of 2023.
    return DotProduct{info.number("s"), info.count("ks"), 0.4 * info.count("ks")};
  }
  const double terms = info.count("ksb");
  const double abs_bound = std::trunc(info.number("abs_bound", 0));
  const double variance_bound = info.number("variance_error_bound", 0);
  return DotProduct{info.number("s"), abs_bound > 0 ? abs_bound : 2 * terms,
                    variance_bound > 0 ? variance_bound : 1.6 * terms};
}

Rule parse_rescale_inexact(const Json& tensor) {
  return RescaleInexact{Info(tensor, "rescale_inexact_info").flag("unsigned_data")};
}

struct Mode {
  std::string_view name;
  Rule (*parse)(const Json& tensor);
};

constexpr Mode modes[] = {{"EXACT", [](const Json&) -> Rule { return Exact{}; }},
                          {"ULP", parse_ulp},
                          {"REDUCE_PRODUCT", parse_reduce_product},
                          {"RELATIVE", parse_relative},
                          {"ABS_ERROR", parse_abs_error},
                          {"DOT_PRODUCT", parse_dot_product},
                          {"FP_SPECIAL", [](const Json&) -> Rule { return FpSpecial{}; }},
                          {"RESCALE_INEXACT", parse_rescale_inexact}};

/// The row of `table` that the tensor's `key` names. Letter case counts, as it does for TOSA.
template <class Row>
const Row& named_row(std::span<const Row> table, const Json& tensor, const char* key) {
  const Json* value = member(&tensor, key);
  const std::string name = value != nullptr && value->is_string() ? value->get<std::string>() : "";
  std::vector<std::string> names;
  for (const Row& row : table) {
    if (row.name == name) return row;
    names.emplace_back(row.name);
  }
  if (name.empty()) fail(ErrorKind::input, "'{}' must be one of {}", key, join(names));
  fail(ErrorKind::input, "unknown {} '{}'; choose from {}", key, name, join(names));
}

Shape parse_extents(const Json& shape) {
  if (!shape.is_array() || !std::all_of(shape.begin(), shape.end(), std::mem_fn(&Json::is_number_unsigned))) {
    fail(ErrorKind::input, "'shape' must be a list of whole numbers");
  }
  return shape.get<Shape>();
}

const Json& tensors_of(const Json& document) {
  const Json* nested = member(member(&document, "meta"), "compliance");
  const Json* tensors = member(nested != nullptr ? nested : &document, "tensors");
  if (tensors == nullptr || !tensors->is_object() || tensors->empty()) {
    fail(ErrorKind::input, "it has no 'tensors', at the top or under 'meta' and 'compliance'");
  }
  return *tensors;
}

std::string choose_tensor(const Json& document, std::string tensor) {
  const Json& tensors = tensors_of(document);
  std::vector<std::string> names;
  for (const auto& item : tensors.items()) names.push_back(item.key());
  const Json* outputs = member(&document, "ofm_name");
  if (tensor.empty() && outputs != nullptr && outputs->size() == 1 && outputs->front().is_string()) {
    tensor = outputs->front().get<std::string>();
  }
  if (tensor.empty() && names.size() == 1) return names[0];
  if (tensor.empty()) fail(ErrorKind::usage, "it has several tensors; choose one with --tensor: {}", join(names));
  if (!tensors.contains(tensor)) fail(ErrorKind::input, "it has no tensor '{}', only {}", tensor, join(names));
  return tensor;
}

}  // namespace

std::span<const DataType> data_types() {
  static constexpr DataType types[] = {
      {"FP32", 3, Stored::float32, 32, float_format(DType::float32)},
      {"FP16", 2, Stored::float16, 16, FloatFormat{10, 0x1p-14, 65504}},
      {"BF16", 0, Stored::bfloat16, 16, float_format(DType::bfloat16)},
      {"FP8E4M3", 12, Stored::float8_e4m3, 8, FloatFormat{3, 0x1p-6, 448, false, false}},
      {"FP8E5M2", 13, Stored::float8_e5m2, 8, FloatFormat{2, 0x1p-14, 57344, false}},
      {"BOOL", 1, Stored::boolean, 1},
      {"INT8", 8, Stored::int8, 8},
      {"INT4", 7, Stored::int8, 4},
      {"INT16", 4, Stored::int16, 16},
      {"INT32", 5, Stored::int32, 32},
      {"INT48", 6, Stored::int64, 48},
      {"SHAPE", 11, Stored::int64, 64}};
  return types;
}

Config parse_config(const Json& document, std::string tensor) {
  Config config{.tensor = choose_tensor(document, std::move(tensor))};
  const Json& entry = tensors_of(document).at(config.tensor);
  const Mode& mode = named_row<Mode>(modes, entry, "mode");
  config.mode = mode.name;
  config.rule = mode.parse(entry);
  if (entry.contains("data_type")) config.type = named_row(data_types(), entry, "data_type");
  if (const Json* shape = member(&entry, "shape")) config.shape = parse_extents(*shape);
  return config;
}

}  // namespace sfpusim::tosa
