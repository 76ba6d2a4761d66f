// A FlatBuffers table, read without a schema. No offset in it can lead outside the bytes.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>
#include <vector>

#include "base/error.hpp"
#include "io/binary.hpp"

namespace sfpusim {

/// Fields are numbered in the schema's order, where a union takes two: its tag and its value.
class FlatTable {
 public:
  static FlatTable root(std::string_view bytes) { return {bytes, FlatTable(bytes, 0).follow(0)}; }

  [[nodiscard]] bool has(size_t field) const { return place(field) != 0; }

  /// A field that is left out is zero.
  [[nodiscard]] uint64_t number(size_t field, size_t size) const { return has(field) ? read(place(field), size) : 0; }

  [[nodiscard]] FlatTable table(size_t field) const { return {bytes_, target(field)}; }

  /// The 64-bit member `index` of a struct in a union.
  [[nodiscard]] uint64_t member(size_t field, size_t index) const { return read(target(field) + 8 * index, 8); }

  /// A vector of uint32.
  [[nodiscard]] std::vector<size_t> numbers(size_t field) const {
    return elements<size_t>(field, [&](size_t at) { return read(at, 4); });
  }

  [[nodiscard]] std::vector<FlatTable> tables(size_t field) const {
    return elements<FlatTable>(field, [&](size_t at) { return FlatTable(bytes_, follow(at)); });
  }

 private:
  FlatTable(std::string_view bytes, size_t start) : bytes_(bytes), start_(start) {}

  [[noreturn]] static void refuse() { fail(ErrorKind::input, "its header is damaged"); }

  [[nodiscard]] uint64_t read(size_t at, size_t size) const {
    if (at > bytes_.size() || size > bytes_.size() - at) refuse();
    return little_endian(bytes_.substr(at), size);
  }

  [[nodiscard]] size_t follow(size_t at) const { return at + read(at, 4); }

  /// A table starts with the signed distance back to a list of its own size, the table's, and each field's offset.
  [[nodiscard]] size_t place(size_t field) const {
    const size_t list = start_ - static_cast<size_t>(static_cast<int32_t>(read(start_, 4)));
    const size_t entry = 4 + 2 * field;
    const size_t offset = entry < read(list, 2) ? read(list + entry, 2) : 0;
    return offset != 0 ? start_ + offset : 0;
  }

  [[nodiscard]] size_t target(size_t field) const {
    if (!has(field)) refuse();
    return follow(place(field));
  }

  template <class Element, class Read>
  [[nodiscard]] std::vector<Element> elements(size_t field, Read read_one) const {
    const size_t start = target(field);
    std::vector<Element> found;
    for (size_t i = 0, count = read(start, 4); i < count; ++i) found.push_back(read_one(start + 4 + 4 * i));
    return found;
  }

  std::string_view bytes_;
  size_t start_;
};

}  // namespace sfpusim
