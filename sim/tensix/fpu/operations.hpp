// The matrix unit's instructions once resolved: what each does to data, with no more need of configuration or counters.
//
// Rows of Dst are numbered as instructions number them, before Dst::narrow or Dst::wide.
#pragma once

#include <array>
#include <cstdint>

#include "arch/matrix.hpp"

namespace sfpusim::tensix::matrix {

struct SrcRows {
  uint8_t src = 0;  ///< `src_a` or `src_b`.
  uint8_t bank = 0;
  uint8_t first = 0;
};

struct DstRows {
  uint16_t first = 0;
  bool wide = false;             ///< In the 32-bit view.
  bool reads_undefined = false;  ///< A row that ZEROACC left undefined reads as what it still holds.
};

/// MVMUL and its relatives, ELWADD, ELWSUB, ELWMUL and GMPOOL.
struct Arithmetic {
  enum class Kind : uint8_t { element, dot, maximum };

  Kind kind = Kind::dot;
  FpuOp op = FpuOp::mul;  ///< For `element`.
  MatrixMode mode;
  SrcRows a;
  SrcRows b;
  DstRows dst;
  uint8_t rows = 8;           ///< Of Dst: 4 or 8.
  bool accumulates = true;    ///< Only a sum or a difference may not.
  bool one_b_row = false;     ///< A `dot` then writes only every other row.
  bool one_b_column = false;  ///< For `element`.
  bool finds_index = false;   ///< For `maximum`.
  uint32_t a_bits = 0;        ///< Those of an operand that its format has.
  uint32_t b_bits = 0;
};

/// The order of a value's bits in Dst. int8 has fp16's, and a 16-bit integer has bf16's.
enum class Layout : uint8_t { bf16, fp16, tf32 };

/// MOVA2D, MOVB2D and their debugging forms.
struct MoveToDst {
  SrcRows from;
  DstRows to;
  uint8_t rows = 1;
  Layout layout = Layout::bf16;
  bool low_half = false;  ///< Of a 32-bit row.
  bool one_row = false;
  bool one_column = false;
  bool flushes = true;
  uint32_t bits = 0;
};

/// MOVD2A and MOVD2B.
struct MoveFromDst {
  DstRows from;
  SrcRows to;
  uint8_t rows = 1;
  Layout layout = Layout::bf16;
  bool low_half = false;
};

/// MOVB2A, SHIFTXA and SHIFTXB.
struct MoveInSrc {
  SrcRows from;
  SrcRows to;
  uint8_t rows = 1;
  int8_t shift = 0;  ///< A column takes its value from this many columns to its right.
  bool rotates = false;
  bool flushes = false;
};

/// TRNSPSRCB: sixteen rows, in place.
struct Transposition {
  SrcRows rows;
};

/// ZEROSRC.
struct SrcFill {
  std::array<uint8_t, 2> banks{};  ///< For SrcA and for SrcB, a bit for each bank.
  uint32_t a_word = 0;
};

/// ZEROACC.
struct DstMarking {
  enum class View : uint8_t { stored, narrow, wide };

  View view = View::stored;
  uint16_t first = 0;
  uint16_t rows = 0;
  bool valid = false;
};

}  // namespace sfpusim::tensix::matrix
