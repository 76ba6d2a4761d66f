#include "base/buffer.hpp"

#include <sys/mman.h>

namespace sfpusim {
namespace {

constexpr size_t huge_page = size_t{2} << 20;

std::align_val_t alignment(size_t bytes) { return std::align_val_t{bytes >= 2 * huge_page ? huge_page : 64}; }

}  // namespace

void* allocate_buffer(size_t bytes) {
  void* block = ::operator new(bytes, alignment(bytes));
#ifdef MADV_HUGEPAGE
  // Faulting in small pages costs more than simulating a short kernel on them. The advice may be ignored.
  if (bytes >= 2 * huge_page) madvise(block, bytes, MADV_HUGEPAGE);
#endif
  return block;
}

void free_buffer(void* block, size_t bytes) noexcept { ::operator delete(block, alignment(bytes)); }

}  // namespace sfpusim
