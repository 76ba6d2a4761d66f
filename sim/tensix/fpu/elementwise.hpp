// ELWADD, ELWSUB and ELWMUL over many words, as arch/fpu.hpp defines them.
#pragma once

#include <cstdint>
#include <span>

#include "arch/fpu.hpp"

namespace sfpusim {

/// The spans have one length, a multiple of `bfp_block_size`. The output may be an input.
///
/// Into a cleared Dst. The FPU reads the top 19 bits of an operand, so only fp32 bound for a 16-bit Dst needs
/// `unpack_words` first.
void fpu_words(FpuOp op, const FpuSetup& setup, std::span<const uint32_t> a, std::span<const uint32_t> b,
               std::span<uint32_t> dst);

/// The same, added to what `dst` holds.
void fpu_accumulate_words(FpuOp op, const FpuSetup& setup, std::span<const uint32_t> a, std::span<const uint32_t> b,
                          std::span<uint32_t> dst);

}  // namespace sfpusim
