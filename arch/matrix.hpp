// What one instruction of the matrix unit makes of one element of Dst, in every format: the definition, and the oracle
// for the vector code in sim/tensix/fpu/.
//
// Floats are as arch/adder.hpp has them. An int8 is an fp16 whose fraction is its magnitude, and an int32 is
// sign-magnitude.
#pragma once

#include <array>
#include <cstdint>

#include "arch/adder.hpp"

namespace sfpusim {

/// bf16 operands are TF32 with three zeros.
enum class MatrixOperands : uint8_t { tf32, fp16, int8 };

struct MatrixMode {
  Arch arch = Arch::wormhole;
  MatrixOperands operands = MatrixOperands::tf32;
  DstFormat dst = DstFormat::bf16;
  uint8_t phase = 0;
  bool keeps_denormals = false;  ///< SrcB's, in the element-wise instructions.
};

/// A column of SrcA, or a row of SrcB.
using MatrixLine = std::array<uint32_t, 16>;

/// ELWADD, ELWSUB or one phase of ELWMUL, added to `dst`.
adder::Merged matrix_element(FpuOp op, uint32_t a, uint32_t b, uint32_t dst, const MatrixMode& mode);

/// One phase of MVMUL, DOTPV or GAPOOL, added to `dst`.
adder::Merged matrix_dot(const MatrixLine& a, const MatrixLine& b, uint32_t dst, const MatrixMode& mode);

struct ColumnMaximum {
  uint32_t word = 0;
  uint32_t index = 0;  ///< Bits 11:8 count instructions. Bits 7:4 say which of them won, and bits 3:0 with which row.
};

/// GMPOOL: the largest of `old` and of `a`, whose elements are scaled by the exponents of `b`.
ColumnMaximum matrix_maximum(const MatrixLine& a, const MatrixLine& b, ColumnMaximum old, const MatrixMode& mode);

/// Bits 11:8 of an index, after one more GMPOOL.
constexpr uint32_t next_pool_count(uint32_t index) { return (index + 0x100) & 0xf00; }

}  // namespace sfpusim
