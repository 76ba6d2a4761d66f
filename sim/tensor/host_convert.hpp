// The host's conversion of fp32 words to a float dtype, as ttnn.from_torch makes it.
#pragma once

#include <cstdint>
#include <span>

#include "arch/conversion.hpp"

namespace sfpusim {

/// The spans have one length, a multiple of `bfp_block_size`. The output may be an input.
void host_convert_words(DType dtype, std::span<const uint32_t> in, std::span<uint32_t> out);

}  // namespace sfpusim
