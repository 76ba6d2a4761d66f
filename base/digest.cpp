#include "base/digest.hpp"

#include <fmt/core.h>
#include <xxhash.h>

namespace sfpusim {

std::string digest(std::span<const std::byte> bytes) {
  const XXH128_hash_t hash = XXH3_128bits(bytes.data(), bytes.size());
  return fmt::format("{:016x}{:016x}", hash.high64, hash.low64);
}

}  // namespace sfpusim
