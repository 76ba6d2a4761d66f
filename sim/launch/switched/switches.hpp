// The places where a launch loses bits, each of which can be switched off.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "arch/opcodes.hpp"
#include "base/buffer.hpp"

namespace sfpusim::switched {

/// The instructions of one opcode on one line of a kernel.
struct Line {
  std::string file;
  uint32_t number = 0;
  Opcode opcode = Opcode::nop;

  bool operator==(const Line&) const = default;
};

struct Switch {
  enum class Kind : uint8_t {
    unpack_a,  ///< The way of a copy, or of the FPU's first operand, through SrcA.
    unpack_b,
    fpu,
    store,       ///< SFPSTORE's truncation and flush.
    narrowing,   ///< Low bits cleared: by SFPSTOCHRND, or by a mask or a shift, with any half added before.
    to_integer,  ///< Off, SFPSTOCHRND truncates.
    arithmetic,  ///< The rounding of a multiply-add or a cast to a register's width.
  };

  Kind kind = Kind::fpu;
  size_t step = 0;    ///< In Launch::steps.
  Line line;          ///< In a kernel.
  uint32_t word = 0;  ///< Tells apart the instructions of one line, other than stores.
  int dropped_bits = 0;

  [[nodiscard]] bool in_kernel() const { return kind >= Kind::store; }
  bool operator==(const Switch&) const = default;
};

/// What a run follows from a kernel's line to the results.
enum class Marking : uint8_t {
  none,
  range,  ///< Multiply-adds that flush or overflow. They then keep the value that they would lose.
  wraps,  ///< Integers and exponent fields that wrap round or saturate.
};

struct Setting {
  std::vector<Switch> off;
  std::map<size_t, double> scalars;  ///< Values that stand in for these inputs.
  Marking marking = Marking::none;
  bool without_kernels = false;
  std::optional<size_t> last_step;  ///< A copy or an FPU step, whose tile is then the result.
};

/// 0, or one more than an index into the lines that can mark.
using Mark = uint32_t;

/// Both are in the order of Tensor::words.
struct Outcome {
  Doubles values;
  std::vector<Mark> marks;  ///< Empty without a Marking.
};

}  // namespace sfpusim::switched
