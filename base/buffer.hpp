// Storage for large tensors.
#pragma once

#include <cstddef>
#include <cstdint>
#include <new>
#include <utility>
#include <vector>

namespace sfpusim {

/// Aligned for any SIMD target; a large block asks for huge pages.
void* allocate_buffer(size_t bytes);
void free_buffer(void* block, size_t bytes) noexcept;

/// Leaves new elements unset, so that a tensor is not written twice. Pass a value to fill: `Words(n, 0)`.
template <class T>
struct BufferAllocator {
  using value_type = T;

  BufferAllocator() = default;
  template <class U>
  explicit BufferAllocator(const BufferAllocator<U>& /*other*/) {}

  T* allocate(size_t count) { return static_cast<T*>(allocate_buffer(count * sizeof(T))); }
  void deallocate(T* block, size_t count) noexcept { free_buffer(block, count * sizeof(T)); }
  template <class U>
  void construct(U* place) {
    ::new (static_cast<void*>(place)) U;
  }
  bool operator==(const BufferAllocator&) const = default;
};

using Words = std::vector<uint32_t, BufferAllocator<uint32_t>>;
using Doubles = std::vector<double, BufferAllocator<double>>;

}  // namespace sfpusim
