#include "verify/tosa/stored.hpp"

#include <algorithm>
#include <cmath>

#include "base/error.hpp"

namespace sfpusim::tosa {
namespace {

/// Test suites keep narrow integers in wider types, and unsigned data in either kind.
Array read_integers(const StoredTensor& tensor, std::string_view role, const DataType& type) {
  if (!is_integer(tensor.type)) {
    fail(ErrorKind::input, "the {} is {}, but data_type {} needs integers", role, name(tensor.type), type.name);
  }
  Array array = decode(tensor);
  const double limit = std::ldexp(1.0, std::min(type.bits, 53));
  for (size_t i = 0; i < array.size(); ++i) {
    if (array[i] >= limit || array[i] < -limit / 2) {
      fail(ErrorKind::input, "element {} of the {} is {}, which is out of range for {}", i, role, array[i], type.name);
    }
  }
  return array;
}

Array read_precise(const StoredTensor& tensor, std::string_view role, const DataType& type) {
  if (!type.format) return read_integers(tensor, role, type);
  if (tensor.type != Stored::float64) {
    fail(ErrorKind::input, "the {} is {}, but TOSA needs float64 for a result of {}", role, name(tensor.type),
         type.name);
  }
  return decode(tensor);
}

/// Until April 2024 TOSA saved bfloat16 as float32, as `run --output` does.
Array read_widened_bfloat16(const StoredTensor& tensor) {
  Array array = decode(tensor);
  const auto words = array.words();
  const auto stray = std::ranges::find_if(words, [](uint32_t w) { return (w & ~bf16_mask) != 0 && !is_nan_bits(w); });
  if (stray != words.end()) {
    fail(ErrorKind::input, "the implementation is float32, and its element {} ({}) is not a BF16 value",
         stray - words.begin(), float_of(*stray));
  }
  return array;
}

Array read_implementation(StoredTensor tensor, const DataType& type) {
  if (!type.format) return read_integers(tensor, "implementation", type);
  if (type.stored == Stored::bfloat16 && tensor.type == Stored::float32) return read_widened_bfloat16(tensor);
  // NumPy has no bfloat16 or 8-bit floats, so their bits come in other types of the same size.
  const bool as_bits = (type.bits == 8 && byte_size(tensor.type) == 1 && tensor.type != Stored::boolean) ||
                       (type.stored == Stored::bfloat16 && tensor.type == Stored::uint16);
  if (tensor.type != type.stored && !as_bits) {
    fail(ErrorKind::input, "the implementation is {}, but data_type is {}", name(tensor.type), type.name);
  }
  tensor.type = type.stored;
  return decode(tensor);
}

}  // namespace

Outcome verify_stored(const Rule& rule, const DataType& type, const StoredTensor& reference,
                      const StoredTensor& implementation, const std::optional<StoredTensor>& bounds) {
  Tensors tensors{read_precise(reference, "reference", type), read_implementation(implementation, type), std::nullopt,
                  type.format, type.bits};
  if (bounds && uses_bounds(rule)) tensors.bounds = read_precise(*bounds, "tensor of bounds", type);
  if (tensors.reference.size() == 0) fail(ErrorKind::input, "the reference has no elements");
  return verify(rule, tensors);
}

}  // namespace sfpusim::tosa
