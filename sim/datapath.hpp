// The unpacker, the FPU and the packer over many words, on the host's vector unit. arch/fpu.hpp and
// arch/conversion.hpp define them.
//
// The spans of a call have one length, a multiple of `block_size`. The output may be one of the inputs.
#pragma once

#include <cstdint>
#include <span>

#include "arch/conversion.hpp"
#include "arch/fpu.hpp"

namespace sfpusim {

void unpack_words(const Unpacking& how, std::span<const uint32_t> in, std::span<uint32_t> out);

/// Into a cleared Dst. The FPU reads the top 19 bits of an operand, so only fp32 bound for a 16-bit Dst needs
/// `unpack_words` first.
void fpu_words(FpuOp op, const FpuSetup& setup, std::span<const uint32_t> a, std::span<const uint32_t> b,
               std::span<uint32_t> dst);

/// The same, added to what `dst` holds.
void fpu_accumulate_words(FpuOp op, const FpuSetup& setup, std::span<const uint32_t> a, std::span<const uint32_t> b,
                          std::span<uint32_t> dst);

void pack_words(const Packing& how, std::span<const uint32_t> in, std::span<uint32_t> out);

/// The host's conversion of fp32 words to a float dtype, as ttnn.from_torch makes it.
void host_convert_words(DType dtype, std::span<const uint32_t> in, std::span<uint32_t> out);

}  // namespace sfpusim
