#include <cmath>

#include "base/error.hpp"
#include "verify/tosa/check.hpp"

namespace sfpusim::tosa {
namespace {

/// TOSA has only signed types, and keeps unsigned data in their bits.
Array as_unsigned(const Array& array, int bits) {
  Doubles values(array.size());
  array.read(0, values);
  for (double& value : values) value += value < 0 ? std::ldexp(1.0, bits) : 0;
  return {array.shape(), std::move(values)};
}

}  // namespace

Outcome check(const RescaleInexact& rule, const Tensors& tensors) {
  const int bits = tensors.integer_bits;
  if (tensors.format || !(bits == 8 || bits == 16 || (bits == 32 && !rule.unsigned_data))) {
    fail(ErrorKind::input, "mode RESCALE_INEXACT checks INT8, INT16 and signed INT32 results only");
  }
  Tensors read = tensors;
  if (rule.unsigned_data && tensors.bounds) {
    read = {as_unsigned(tensors.reference, bits), as_unsigned(tensors.implementation, bits),
            as_unsigned(*tensors.bounds, bits)};
  }
  return check_each("RESCALE_INEXACT", read, [](const Point& point) {
    return judge_by({point.reference, point.bound}, point.value);
  });
}

}  // namespace sfpusim::tosa
