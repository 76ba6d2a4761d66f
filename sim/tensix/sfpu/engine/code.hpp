// What the resolver hands to the engine: straight-line operations on whole vectors, with nothing left to decide.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "arch/chip.hpp"

namespace sfpusim::sfpu {

/// Lanes are stored in groups of 32: one for each core, or two on Grayskull.
inline constexpr size_t group_lanes = 32;

/// An operation on the lanes a, b and c. A condition is true in the lanes whose sign bit is set.
enum class VectorOp : uint8_t {
  copy,
  bit_and,
  bit_or,
  bit_xor,
  add,
  subtract,
  multiply,
  minimum,     ///< Signed.
  shift_left,  ///< The three shifts take a count from 0 to 31.
  shift_right,
  shift_right_signed,
  field,   ///< (a >> b) & c.
  insert,  ///< a, with b's bits where c is set.
  select,  ///< a ? b : c.
  equal,   ///< All ones or zero, as are the next two.
  less,    ///< Two's complement.
  less_sign_magnitude,
  leading_zeros,
  mantissa_first,  ///< The fields of the bf16 in the top half, from IEEE's order to the one that Dst holds them in.
  exponent_first,  ///< The reverse.
  flush,           ///< a & b, once a denormal a has become a zero of its sign.
  to_float,        ///< From a sign-magnitude integer, nearest-even.
  round_float,     ///< (a + b) & c, except that a denormal becomes +0 and a NaN infinite.
  round_to_int,    ///< |a|, rounded up if its 23-bit fraction reaches b, and capped at c. `imm` masks the sign kept.
  estimate,        ///< Entry a of `estimate_table`.
  shuffle,         ///< Lane b of a, within the group.
  merge,           ///< Each group of b in turn goes over the one group of the result, where a ^ `imm` is true.
  prng_step,       ///< `imm` + 1 steps.
  prng_seed,       ///< The state that the seed a leaves in lane b.
  mad,             ///< SFPMAD in integers: any input, any host.
  mad_float,       ///< The same with the host's help. No input is denormal.
  mad_unfused,     ///< The same where a multiply, then an add, is right for any result of at least `imm` in magnitude.
  mad_grayskull,   ///< `imm` is the offset's bits.
  watch,           ///< Shows an observer a, written under the condition b. `imm` is the Note.

  // The resolver's own, which never reach the engine.
  constant,   ///< `imm` in every lane.
  unset,      ///< The same, but only because nothing has set it.
  inherited,  ///< a, but only because an earlier kernel left it.
  read,       ///< a, as read by an instruction that may find it unset.
  load,       ///< From slot `imm`.
  store,      ///< a, to slot `imm`.
};

/// Slot n is operand n; constant n is operand ~n.
struct Operation {
  VectorOp op = VectorOp::copy;
  uint32_t imm = 0;
  int32_t out = 0;
  /// a, b, c and, for the two fast MADs, the condition under which a result is wanted. The sign of `imm` inverts it.
  std::array<int32_t, 4> in{};
  /// If not 0, each slot is one group and the operation covers this many slots, starting at each operand.
  uint16_t groups = 0;
  uint8_t repeated = 0;  ///< One bit for each input of which one slot serves for all those groups.
};

/// What an observer is told about one write, or about an instruction that writes nothing.
struct Note {
  enum class Number : uint8_t { real, integer, sign_magnitude };
  static constexpr int nowhere = -1;

  uint32_t word = 0;
  std::string file;
  uint32_t line = 0;
  std::string target;
  Number number = Number::real;
  int access = nowhere;      ///< The vector that a load or store addresses, counted within its tile.
  int depends_on = nowhere;  ///< The vector that the value comes from, if there is just one.
  bool stores = false;
};

/// A slot holds one vector for each core. These come first, then the arguments, Dst, carried state and temporaries.
inline constexpr uint32_t lane_number_slot = 0;
inline constexpr uint32_t prng_slot = 1;
inline constexpr uint32_t first_argument_slot = 2;

struct Code {
  Arch arch = Arch::wormhole;
  uint32_t first_dst_slot = first_argument_slot;
  uint32_t dst_slots = 0;
  uint32_t slots = 0;
  uint32_t dst_mask = ~0U;          ///< The bits of a word that Dst holds.
  std::vector<uint32_t> constants;  ///< Each repeated for a group.
  std::vector<Operation> init;
  std::vector<std::vector<Operation>> first_tile;  ///< One for each pass.
  std::vector<std::vector<Operation>> later_tiles;
  std::string why_not_repeatable;  ///< If there is a reason, only one tile can run.
  std::vector<Note> notes;
};

/// Where operands are. The first `lanes` of each slot take part.
struct Memory {
  uint32_t* slots = nullptr;
  size_t slot_lanes = 0;
  size_t lanes = 0;
  const uint32_t* constants = nullptr;
  Arch arch = Arch::wormhole;
};

void execute(std::span<const Operation> operations, const Memory& memory);

/// One VectorOp on constants.
uint32_t evaluate(VectorOp op, uint32_t imm, const std::array<uint32_t, 4>& inputs, Arch arch);

/// Each four rows of Dst are two vectors: the even columns, then the odd. `slots` is one core's part of the first.
void split_columns(std::span<const uint32_t> words, uint32_t mask, uint32_t* slots, size_t slot_lanes);
void join_columns(const uint32_t* slots, size_t slot_lanes, std::span<uint32_t> words);

/// SFPARECIP's tables: 128 fractions of reciprocals, then the exponential of each bf16 from 2^-6 up to 2.
inline constexpr uint32_t reciprocal_entries = 128;
inline constexpr uint32_t exponential_entries = 896;
inline constexpr uint32_t first_exponential_input = 0x3c80'0000;
const uint32_t* estimate_table();

}  // namespace sfpusim::sfpu
