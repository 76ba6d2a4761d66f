// The packer's conversions over many words, as arch/conversion.hpp defines them.
#pragma once

#include <cstdint>
#include <span>

#include "arch/conversion.hpp"

namespace sfpusim {

/// The spans have one length, a multiple of `bfp_block_size`. The output may be an input.
void pack_words(const Packing& how, std::span<const uint32_t> in, std::span<uint32_t> out);

}  // namespace sfpusim
