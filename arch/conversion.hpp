// The unpacker, the packer and the host's block floats, one element or block at a time: the definition, and the
// oracle for the vector code in sim/.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "arch/chip.hpp"
#include "arch/format.hpp"

namespace sfpusim {

/// What SrcA and SrcB keep of a word.
inline constexpr uint32_t tf32_mask = 0xffff'e000;

/// Neighbours that share an exponent: one row of a face.
inline constexpr size_t bfp_block_size = 16;

using BfpWords = std::array<uint32_t, bfp_block_size>;

/// bfloat8_b or bfloat4_b as L1 holds it. A code is a sign bit above 7 or 3 bits of magnitude.
struct BfpBlock {
  uint8_t exponent = 0;
  std::array<uint8_t, bfp_block_size> codes{};
};

/// The bf16 values that the unpacker makes. A zero magnitude with its sign set is -infinity, and an exponent too
/// small for bf16 wraps round.
BfpWords decode_block(const BfpBlock& block, DType dtype);

/// The packer's rule: ties away to 7 bits, of which bfloat4_b keeps the top 3.
BfpBlock packer_block(const BfpWords& words, DType dtype);

/// ttnn.from_torch's rule: bits shifted out in alignment are dropped, and the rest rounds to nearest-even.
BfpBlock host_block(const BfpWords& words, DType dtype);

enum class UnpackPath : uint8_t {
  src,      ///< As far as SrcA or SrcB. fp32 is cut to TF32 for a 32-bit Dst, and otherwise to bf16.
  mova2d,   ///< On into a 16-bit Dst, flushing -0 and denormals.
  elwadd,   ///< On into a 32-bit Dst by adding zero, which also makes a NaN an infinity.
  to_dest,  ///< Straight into Dst with every bit.
};

struct Unpacking {
  DType dtype = DType::bfloat16;
  UnpackPath path = UnpackPath::mova2d;
  bool fp32_dest = false;
  bool keep_denormals = false;  ///< `mova2d` does not flush.
};

/// The route by which ttnn copies a tile into Dst. With `via_src`, fp32 does not take `to_dest`.
UnpackPath copy_path(DType dtype, bool fp32_dest, bool via_src = false);

/// Integers pass unchanged by every path.
uint32_t unpack(uint32_t word, const Unpacking& how);

struct Packing {
  Arch arch = Arch::wormhole;
  bool fp32_dest = false;
  DType intermediate = DType::bfloat16;  ///< `pack_src_format`: bfloat16, bfloat8_b, or one that keeps every bit.
  DType dtype = DType::bfloat16;         ///< In L1.
};

/// What ttnn selects. With `precise`, a block float goes through the Dst format instead of bfloat8_b.
Packing packing_for(Arch arch, DType dtype, bool fp32_dest, bool precise = false);

/// Grayskull's packer is taken to leave a bf16 alone, since its cards return NaN where the later ones give infinity.
constexpr bool packer_keeps_bf16(Arch arch) { return arch == Arch::grayskull; }

/// The packer's first conversion, which for all but block floats is its only one.
uint32_t pack_intermediate(uint32_t word, const Packing& how);

/// One row of Dst as L1 then holds it.
BfpWords pack(const BfpWords& row, const Packing& how);

}  // namespace sfpusim
