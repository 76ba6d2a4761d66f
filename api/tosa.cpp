// libsfpusim_tosa.so: the C interface of TOSA's verifier library, so that its test scripts can load this one.

#include <algorithm>
#include <cstdint>
#include <exception>
#include <nlohmann/json.hpp>

#include "base/error.hpp"
#include "base/float_mode.hpp"
#include "verify/tosa/stored.hpp"

/// The layout of TOSA's `tosa_tensor_t`.
struct TosaTensor {
  const char* name;
  const int32_t* shape;
  int32_t rank;
  int32_t data_type;
  const char* data;
  size_t size;  ///< TOSA never reads it, and its scripts fill it with a count of elements or of bytes.
};

namespace sfpusim::tosa {
namespace {

constexpr int32_t fp64_code = 99;
constexpr int max_nesting = 64;

StoredTensor view(const char* data, Stored type, const Shape& shape) {
  if (data == nullptr) fail(ErrorKind::input, "a tensor has no data");
  return {type, shape, {data, element_count(shape) * byte_size(type)}};
}

Shape shape_of(const TosaTensor& tensor) {
  if (tensor.rank < 0 || static_cast<size_t>(tensor.rank) > max_rank || (tensor.rank > 0 && tensor.shape == nullptr)) {
    fail(ErrorKind::input, "a tensor has no valid shape");
  }
  return {tensor.shape, tensor.shape + tensor.rank};
}

bool limit_nesting(int depth, Json::parse_event_t /*event*/, Json& /*value*/) {
  if (depth > max_nesting) fail(ErrorKind::input, "the config is nested too deeply");
  return true;
}

bool complies(const TosaTensor& reference, const TosaTensor* bounds, const TosaTensor& implementation,
              const char* json) {
  const Config config = parse_config(Json::parse(json, limit_nesting), reference.name);
  const auto type = std::ranges::find(data_types(), implementation.data_type, &DataType::code);
  if (type == data_types().end() || (config.type && config.type->code != type->code)) return false;
  if (reference.data_type != (type->format ? fp64_code : type->code)) return false;

  const Stored precise = type->format ? Stored::float64 : type->stored;
  const Shape shape = shape_of(reference);
  std::optional<StoredTensor> limits;
  if (bounds != nullptr && uses_bounds(config.rule)) {
    // TOSA ignores the type and shape of the bounds. They are checked here only so far as to read none past their end.
    const bool narrower = type->format && bounds->data_type != fp64_code;
    if (narrower || element_count(shape_of(*bounds)) < element_count(shape)) return false;
    limits = view(bounds->data, precise, shape);
  }
  return verify_stored(config.rule, *type, view(reference.data, precise, shape),
                       view(implementation.data, type->stored, shape_of(implementation)), limits)
      .passed;
}

}  // namespace
}  // namespace sfpusim::tosa

/// False means either "does not comply" or "bad input", as it does in TOSA's library.
extern "C" [[gnu::visibility("default")]] bool tvf_verify_data(const TosaTensor* reference, const TosaTensor* bounds,
                                                               const TosaTensor* implementation,
                                                               const char* config) noexcept {
  if (reference == nullptr || implementation == nullptr || config == nullptr) return false;
  if (reference->name == nullptr || *reference->name == '\0') return false;
  try {
    const sfpusim::DefaultFloatMode mode;
    return sfpusim::tosa::complies(*reference, bounds, *implementation, config);
  } catch (const std::exception&) {
    return false;
  }
}
