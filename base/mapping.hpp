// Zeroed memory that costs nothing until it is touched.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>

namespace sfpusim {

class Mapping {
 public:
  /// An access just past the end faults, even without a sanitizer.
  explicit Mapping(size_t size);

  [[nodiscard]] std::span<uint8_t> bytes() const { return {start_.get(), start_.get_deleter().size}; }

  /// For memory that is used densely: it is then touched in larger pieces, and reached faster.
  void prefer_large_pages() const;

 private:
  struct Unmap {
    size_t size;
    void operator()(uint8_t* start) const;
  };

  std::unique_ptr<uint8_t, Unmap> start_;
};

}  // namespace sfpusim
