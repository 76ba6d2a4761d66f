#include "base/mapping.hpp"

#include <sys/mman.h>

#include "base/error.hpp"

namespace sfpusim {
namespace {

constexpr size_t guard_size = 1 << 16;

}  // namespace

Mapping::Mapping(size_t size) : start_(nullptr, Unmap{size}) {
  void* start = mmap(nullptr, size + guard_size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (start != MAP_FAILED) start_.reset(static_cast<uint8_t*>(start));
  if (!start_ || mprotect(start, size, PROT_READ | PROT_WRITE) != 0) {
    fail(ErrorKind::unsupported, "cannot reserve {} MiB of address space; is it limited by ulimit -v?", size >> 20);
  }
}

void Mapping::prefer_large_pages() const { madvise(bytes().data(), bytes().size(), MADV_HUGEPAGE); }

void Mapping::Unmap::operator()(uint8_t* start) const { munmap(start, size + guard_size); }

}  // namespace sfpusim
