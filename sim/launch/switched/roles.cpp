#include "sim/launch/switched/roles.hpp"

#include <algorithm>
#include <bit>

namespace sfpusim::switched {
namespace {

using sfpu::VectorOp;

/// To clear the whole fraction is to take the exponent, not to round.
constexpr int most_dropped_bits = 22;

std::optional<uint32_t> constant_at(const sfpu::Code& code, int32_t operand) {
  return operand < 0 ? std::optional(code.constants[~operand * sfpu::group_lanes]) : std::nullopt;
}

/// How many low bits a mask clears, if it keeps all the others.
int cleared_by(std::optional<uint32_t> mask) {
  return mask && std::has_single_bit(-*mask) ? std::countr_zero(*mask) : 0;
}

std::optional<Role> switch_of(const sfpu::Code& code, const sfpu::Operation& operation, const sfpu::Note& note) {
  const auto constant = [&](int input) { return constant_at(code, operation.in[input]); };
  const auto narrowing = [&](int bits, int input = 0) -> std::optional<Role> {
    if (bits < 1 || bits > most_dropped_bits) return std::nullopt;
    return Role{
        .kind = note.stores ? Switch::Kind::store : Switch::Kind::narrowing, .dropped_bits = bits, .data_input = input};
  };
  switch (operation.op) {
    case VectorOp::flush:
      if (!note.stores) return std::nullopt;
      return Role{.kind = Switch::Kind::store, .dropped_bits = cleared_by(constant(1))};
    case VectorOp::round_float: return narrowing(cleared_by(constant(2)));
    case VectorOp::bit_and:
      return constant(0) ? narrowing(cleared_by(constant(0)), 1) : narrowing(cleared_by(constant(1)));
    case VectorOp::shift_left: return narrowing(static_cast<int>(constant(1).value_or(0) & 31));
    case VectorOp::round_to_int: return Role{.kind = Switch::Kind::to_integer};
    case VectorOp::to_float:
    case VectorOp::mad:
    case VectorOp::mad_grayskull: return Role{.kind = Switch::Kind::arithmetic};
    default: return std::nullopt;
  }
}

/// A loop goes through its lines again and again, so the search starts from the newest.
template <class Item>
size_t place_in(std::vector<Item>& items, const Item& item) {
  const auto found = std::find(items.rbegin(), items.rend(), item);
  if (found != items.rend()) return static_cast<size_t>(items.rend() - found) - 1;
  items.push_back(item);
  return items.size() - 1;
}

}  // namespace

// An instruction's operations come just before the first `watch` that names it.
std::vector<Role> find_roles(const sfpu::Code& code, std::span<const sfpu::Operation> operations, size_t step,
                             std::vector<Switch>& switches, std::vector<Line>& lines) {
  std::vector<Role> roles(operations.size());
  for (size_t first = 0, end = 0; end < operations.size(); ++end) {
    if (operations[end].op != VectorOp::watch) continue;
    const sfpu::Note& note = code.notes[operations[end].imm];
    const Line line{note.file, note.line, opcode_of(note.word)};
    for (; first < end; ++first) {
      const std::optional<Role> switched = switch_of(code, operations[first], note);
      Role& role = roles[first] = switched.value_or(Role{});
      if (switched)
        role.switch_index = place_in(switches, {role.kind, step, line, note.stores ? 0 : note.word, role.dropped_bits});
      role.opcode = line.opcode;
      role.mark = static_cast<Mark>(place_in(lines, line) + 1);
    }
    ++first;
  }
  return roles;
}

}  // namespace sfpusim::switched
