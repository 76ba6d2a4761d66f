// The host's vector target.
#pragma once

#include <string_view>

namespace sfpusim {

/// "portable", "avx2" or "avx512": the widest that the host has and SFPUSIM_SIMD allows.
/// The first call applies that cap, so call it before any Highway dispatch.
std::string_view simd_target();

}  // namespace sfpusim
