// Elements as binary files store them.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

#include "sim/tensor/array.hpp"

namespace sfpusim {

enum class Stored : uint8_t {
  boolean,
  int8,
  int16,
  int32,
  int64,
  uint8,
  uint16,
  uint32,
  uint64,
  float8_e4m3,
  float8_e5m2,
  float16,
  bfloat16,
  float32,
  float64,
};

std::string_view name(Stored type);
size_t byte_size(Stored type);
constexpr bool is_integer(Stored type) { return type <= Stored::uint64; }

/// Points into the bytes of a file.
struct StoredTensor {
  Stored type = Stored::float32;
  Shape shape;
  std::string_view bytes;
  bool big_endian = false;
  bool column_major = false;
};

/// Fails unless the tensor's shape and type need exactly `size` bytes.
void require_size(const StoredTensor& tensor, size_t size);

/// Narrow floats widen to float32 and other integers to int32, or to float64 if one does not fit.
/// Allocates nothing if the bytes do not fit the shape.
Array decode(const StoredTensor& tensor);

/// The first `size` bytes as a little-endian number.
uint64_t little_endian(std::string_view bytes, size_t size);

}  // namespace sfpusim
