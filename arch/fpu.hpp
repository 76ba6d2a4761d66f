// The matrix unit's element-wise instructions, one element at a time: the definition, and the oracle for
// the vector code in sim/tensix/fpu/.
//
// Operands have 11-bit significands. Exponent field 0 is zero and 255 is an ordinary exponent, so the FPU knows no
// denormal, infinity or NaN.
#pragma once

#include <cstdint>

#include "arch/chip.hpp"
#include "arch/format.hpp"

namespace sfpusim {

enum class FpuOp : uint8_t { add, sub, mul };

struct FpuSetup {
  Arch arch = Arch::wormhole;
  bool fp32_dest = false;
  Fidelity fidelity = Fidelity::hifi4;  ///< Only a multiply has phases.
};

/// Grayskull returns NaN for 1 x NaN and 0 for 0 x NaN. The simplest fit is that a result too large for Dst gets
/// exponent 255 and keeps its fraction. The later chips clear the fraction.
constexpr bool fpu_overflow_keeps_fraction(Arch arch) { return arch == Arch::grayskull; }

/// Wormhole's erratum: a sum of exactly minus one unit of the adder comes out 2^27 times too large.
constexpr bool fpu_has_minus_one_erratum(Arch arch) { return arch == Arch::wormhole; }

/// What a phase of ELWMUL multiplies. The pieces are bit fields of the 11-bit significands.
struct MultiplyPhase {
  uint32_t a_bits;    ///< The top five, or the next five. SrcA's last bit is never used.
  uint32_t b_bits;    ///< The top seven, or the last four.
  int exponent_drop;  ///< How far the term's nominal exponent is below the product's.
};

inline constexpr std::array<MultiplyPhase, 4> multiply_phases{{
    {0x7c0, 0x7f0, 0},
    {0x03e, 0x7f0, 5},
    {0x7c0, 0x00f, 7},
    {0x03e, 0x00f, 12},
}};

/// `a` (SrcA) op `b` (SrcB), through every phase, added to `dst`. A plain result starts from a cleared Dst.
uint32_t fpu(FpuOp op, uint32_t a, uint32_t b, const FpuSetup& setup, uint32_t dst = 0);

}  // namespace sfpusim
