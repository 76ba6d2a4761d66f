// Content digests, for traces and caches. They detect change; they are not signatures.
#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <string_view>

namespace sfpusim {

/// XXH3-128, as 32 hex digits.
std::string digest(std::span<const std::byte> bytes);

inline std::string digest(std::string_view text) { return digest(std::as_bytes(std::span(text))); }

}  // namespace sfpusim
