#include "io/binary.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstring>
#include <utility>

#include "arch/format.hpp"
#include "base/error.hpp"

namespace sfpusim {
namespace {

static_assert(std::endian::native == std::endian::little);

struct StoredInfo {
  std::string_view name;
  size_t size;
};

const StoredInfo& info(Stored type) {
  static constexpr StoredInfo table[] = {{"bool", 1},     {"int8", 1},        {"int16", 2},       {"int32", 4},
                                         {"int64", 8},    {"uint8", 1},       {"uint16", 2},      {"uint32", 4},
                                         {"uint64", 8},   {"float8_e4m3", 1}, {"float8_e5m2", 1}, {"float16", 2},
                                         {"bfloat16", 2}, {"float32", 4},     {"float64", 8}};
  return table[static_cast<size_t>(type)];
}

uint32_t widen_half(uint16_t bits) {
  const uint32_t sign = uint32_t{bits} >> 15 << 31;
  const uint32_t magnitude = (bits & 0x7fffU) << 13;
  if ((bits & 0x7c00) == 0x7c00) return sign | exponent_mask | magnitude;
  if ((bits & 0x7c00) == 0) return sign | bits_of(static_cast<float>(bits & 0x3ff) * 0x1p-24F);
  return sign | (magnitude + ((127 - 15) << 23));
}

/// E4M3 has no infinity, and only all-ones is NaN. Moved into a half, its bits read 2^8 too small.
uint32_t widen_e4m3(uint8_t bits) {
  const uint32_t half = (bits & 0x80U) << 8 | (bits & 0x7fU) << 7;
  if ((bits & 0x7f) == 0x7f) return widen_half(half | 0x7c00);
  return bits_of(float_of(widen_half(half)) * 0x1p8F);
}

/// Calls `visit(from, to)` with each element's place in column-major and in row-major order.
template <class Visit>
void transpose(const Shape& shape, size_t count, Visit visit) {
  Shape strides(shape.size(), 1);
  for (size_t axis = 1; axis < shape.size(); ++axis) strides[axis] = strides[axis - 1] * shape[axis - 1];
  Shape index(shape.size(), 0);
  for (size_t to = 0, from = 0; to < count; ++to) {
    visit(from, to);
    for (size_t axis = shape.size(); axis-- > 0;) {
      from += strides[axis];
      if (++index[axis] < shape[axis]) break;
      from -= strides[axis] * std::exchange(index[axis], 0);
    }
  }
}

template <class Raw, class Buffer, class Convert>
Buffer load(const StoredTensor& tensor, Convert convert) {
  Buffer result(tensor.bytes.size() / sizeof(Raw));
  const auto move = [&, data = tensor.bytes.data(), swap = tensor.big_endian](size_t from, size_t to) {
    std::array<char, sizeof(Raw)> bytes;
    std::memcpy(bytes.data(), data + from * sizeof(Raw), sizeof(Raw));
    if (swap) std::ranges::reverse(bytes);
    result[to] = static_cast<typename Buffer::value_type>(convert(std::bit_cast<Raw>(bytes)));
  };
  if (tensor.column_major) {
    transpose(tensor.shape, result.size(), move);
  } else {
    for (size_t i = 0; i < result.size(); ++i) move(i, i);
  }
  return result;
}

template <class Raw, class Convert = std::identity>
Array as_words(const StoredTensor& tensor, Element element, Convert convert = {}) {
  return {tensor.shape, element, load<Raw, Words>(tensor, convert)};
}

template <class Raw>
Array long_integers(const StoredTensor& tensor) {
  Doubles values = load<Raw, Doubles>(tensor, std::identity());
  if (std::ranges::all_of(values, [](double value) { return value >= -0x1p31 && value < 0x1p31; })) {
    return as_words<Raw>(tensor, Element::int32);
  }
  return {tensor.shape, std::move(values)};
}

}  // namespace

std::string_view name(Stored type) { return info(type).name; }

size_t byte_size(Stored type) { return info(type).size; }

uint64_t little_endian(std::string_view bytes, size_t size) {
  uint64_t value = 0;
  bytes.copy(reinterpret_cast<char*>(&value), std::min(size, sizeof(value)));
  return value;
}

void require_size(const StoredTensor& tensor, size_t size) {
  const size_t needed = element_count(tensor.shape) * byte_size(tensor.type);
  if (size != needed) {
    fail(ErrorKind::input, "shape {} of {} needs {} bytes of data, but there are {}{}", to_string(tensor.shape),
         name(tensor.type), needed, size, size < needed ? "; the file is cut short" : "");
  }
}

Array decode(const StoredTensor& tensor) {
  require_size(tensor, tensor.bytes.size());
  switch (tensor.type) {
    case Stored::boolean: return as_words<uint8_t>(tensor, Element::int32, [](uint8_t byte) { return byte != 0; });
    case Stored::int8: return as_words<int8_t>(tensor, Element::int32, [](int8_t value) { return int{value}; });
    case Stored::int16: return as_words<int16_t>(tensor, Element::int32);
    case Stored::int32: return as_words<uint32_t>(tensor, Element::int32);
    case Stored::int64: return long_integers<int64_t>(tensor);
    case Stored::uint8: return as_words<uint8_t>(tensor, Element::int32);
    case Stored::uint16: return as_words<uint16_t>(tensor, Element::uint16);
    case Stored::uint32: return as_words<uint32_t>(tensor, Element::uint32);
    case Stored::uint64: return long_integers<uint64_t>(tensor);
    case Stored::float8_e4m3: return as_words<uint8_t>(tensor, Element::float32, widen_e4m3);
    case Stored::float8_e5m2:
      return as_words<uint8_t>(tensor, Element::float32, [](uint8_t bits) { return widen_half(bits << 8); });
    case Stored::float16: return as_words<uint16_t>(tensor, Element::float32, widen_half);
    case Stored::bfloat16:
      return as_words<uint16_t>(tensor, Element::bfloat16, [](uint32_t bits) { return bits << 16; });
    case Stored::float32: return as_words<uint32_t>(tensor, Element::float32);
    case Stored::float64: break;
  }
  return {tensor.shape, load<double, Doubles>(tensor, std::identity())};
}

}  // namespace sfpusim
