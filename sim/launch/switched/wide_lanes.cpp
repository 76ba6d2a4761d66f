#include "sim/launch/switched/wide_lanes.hpp"

#include <algorithm>
#include <cmath>

#include "base/float_bits.hpp"
#include "sim/tensor/tensor.hpp"

namespace sfpusim::switched {
namespace {

constexpr double least_normal = 0x1p-126;

uint32_t nearest_word(double value) { return bits_of(static_cast<float>(value)); }

bool leaves_range(double value) { return value != 0 && (std::abs(value) < least_normal || std::abs(value) >= 0x1p128); }

/// The double, unless integer instructions have made something else of the word since.
double value_held(uint32_t word, double unrounded) {
  const bool flushed = (word & ~sign_mask) == 0 && std::abs(unrounded) < least_normal;
  return flushed || static_cast<float>(unrounded) == float_of(word) ? unrounded : float_of(word);
}

bool is_nudge(uint32_t word) { return std::abs(int64_t{static_cast<int32_t>(word)}) <= 0x10000; }

bool is_multiply_add(sfpu::VectorOp op) { return op == sfpu::VectorOp::mad || op == sfpu::VectorOp::mad_grayskull; }

bool wraps(sfpu::VectorOp op, Opcode opcode, uint32_t a, uint32_t b, uint32_t c, uint32_t out) {
  const auto as_signed = [](uint32_t word) { return int64_t{static_cast<int32_t>(word)}; };
  if (op == sfpu::VectorOp::round_to_int) return std::abs(float_of(a)) >= static_cast<float>(c) + 1;
  if (op == sfpu::VectorOp::shift_left) {
    if (opcode == Opcode::sfpsetexp) return a > 0xff;
    const bool shifts = opcode == Opcode::sfpshft || opcode == Opcode::sfpshft2;
    return shifts && a != 0 && (b > 31 || (out >> b != a && as_signed(out) >> b != as_signed(a)));
  }
  if (op == sfpu::VectorOp::add && opcode == Opcode::sfpdivp2) {
    const int exponent = exponent_field(a) + static_cast<int8_t>(b >> 23);
    return exponent_field(a) != 0 && (exponent <= 0 || exponent >= 255);
  }
  if (opcode != Opcode::sfpiadd) return false;
  if (op == sfpu::VectorOp::add) return as_signed(a) + as_signed(b) != as_signed(out);
  return op == sfpu::VectorOp::subtract && as_signed(a) - as_signed(b) != as_signed(out);
}

}  // namespace

struct WideLanes::Lane {
  uint32_t word = 0;
  double unrounded = 0;
  Mark mark = 0;

  [[nodiscard]] double value() const { return value_held(word, unrounded); }
};

struct WideLanes::Result : Lane {
  /// Undoes a narrowing, and with it any half that was added for the narrowing to cut off.
  void widen(const Lane& from, sfpu::VectorOp op, int dropped_bits) {
    const uint32_t wide = nearest_word(from.unrounded);
    const bool is_number = !is_nan_bits(wide) && std::fpclassify(float_of(wide)) != FP_SUBNORMAL;
    if (is_number && std::abs(int64_t{wide} - word) < int64_t{1} << dropped_bits) {
      word = wide;
      unrounded = from.unrounded;
    } else if (op == sfpu::VectorOp::flush || op == sfpu::VectorOp::round_float) {
      word = from.word;
      unrounded = from.value();
    }
  }

  void truncate(double value) {
    if (!(std::abs(value) < (word & ~sign_mask))) return;
    word = std::abs(value) < 1 ? 0 : (word & sign_mask) | static_cast<uint32_t>(std::abs(value));
  }

  /// Through an operation that is no switch, or one that is on.
  void inherit(const sfpu::Operation& operation, const Lane& a, const Lane& b) {
    if (operation.op == sfpu::VectorOp::shift_right || operation.op == sfpu::VectorOp::copy) {
      unrounded = a.unrounded;
    } else if (operation.op == sfpu::VectorOp::add) {
      const bool from_a = is_nudge(b.word) && operation.in[0] >= 0;
      const bool from_b = is_nudge(a.word) && operation.in[1] >= 0;
      if (from_a) unrounded = a.unrounded;
      if (from_b && (!from_a || b.unrounded == 0)) unrounded = b.unrounded;
    } else if (((word ^ a.word) & ~sign_mask) == 0) {
      unrounded = std::copysign(a.unrounded, float_of(word));
    }
  }
};

WideLanes::WideLanes(const sfpu::Code& code, const std::vector<bool>& off, Marking marking)
    : code_(code), off_(off), marking_(marking), slots_(code.slots) {}

void WideLanes::multiply_add(const std::array<Lane, 3>& in, double offset, const Role& role, bool off,
                             Result& out) const {
  const double a = in[0].value();
  const double b = in[1].value();
  const double c = in[2].value();
  const double sum = a * b + c + offset;
  if (!std::isfinite(sum)) return;
  if (leaves_range(a) || leaves_range(b) || leaves_range(c) || leaves_range(a * b) || leaves_range(sum)) {
    if (marking_ != Marking::range || std::abs(sum - float_of(out.word)) <= 0x1p-23 * std::abs(sum)) return;
    if (out.mark == 0) out.mark = role.mark;
  } else if (!off || (sum == 0 && float_of(out.word) == 0)) {
    return;
  }
  out.word = std::abs(sum) < least_normal ? 0 : nearest_word(sum);
  out.unrounded = sum;
}

bool WideLanes::needs_following(const sfpu::Operation& operation, bool off) const {
  if (off || marking_ != Marking::none) return true;
  // These two may be the start of a rounding in integers.
  if (operation.op == sfpu::VectorOp::add || operation.op == sfpu::VectorOp::shift_right) return true;
  return !is_multiply_add(operation.op) && std::any_of(operation.in.begin(), operation.in.begin() + 3, [&](int32_t in) {
    return in >= 0 && !slots_[in].values.empty();
  });
}

void WideLanes::follow(const sfpu::Operation& operation, const Role& role, bool off, const sfpu::Memory& memory) {
  static const Slot plain;
  std::array<const Slot*, 3> from{};
  for (size_t k = 0; k < from.size(); ++k) {
    const int32_t operand = operation.in[k];
    from[k] = operand < 0 ? &plain : &slots_[operand];
    inputs_[k].resize(memory.lanes);
    if (operand < 0) std::ranges::fill(inputs_[k], memory.constants[~operand * sfpu::group_lanes]);
    if (operand >= 0) std::copy_n(memory.slots + operand * memory.slot_lanes, memory.lanes, inputs_[k].begin());
  }
  execute({&operation, 1}, memory);

  uint32_t* words = memory.slots + operation.out * memory.slot_lanes;
  result_.values.resize(memory.slot_lanes);
  result_.marks.resize(marking_ == Marking::none ? 0 : memory.slot_lanes);
  bool any_unrounded = false;
  for (size_t i = 0; i < memory.lanes; ++i) {
    const auto lane = [&](size_t k) {
      const uint32_t word = inputs_[k][i];
      return Lane{word, from[k]->values.empty() ? float_of(word) : from[k]->values[i],
                  from[k]->marks.empty() ? 0 : from[k]->marks[i]};
    };
    const std::array in{lane(0), lane(1), lane(2)};
    const auto& [a, b, c] = in;
    Result out{{words[i], float_of(words[i]), a.mark != 0 ? a.mark : (b.mark != 0 ? b.mark : c.mark)}};
    if (marking_ == Marking::wraps && out.mark == 0 &&
        wraps(operation.op, role.opcode, a.word, b.word, c.word, out.word))
      out.mark = role.mark;
    if (operation.op == sfpu::VectorOp::select) {
      out = {(a.word & sign_mask) != 0 ? b : c};
    } else if (is_multiply_add(operation.op)) {
      multiply_add(in, float_of(operation.imm), role, off, out);
    } else if (role.switch_index == Role::no_switch) {
      out.inherit(operation, a, b);
    } else if (off && operation.op == sfpu::VectorOp::to_float) {
      out.unrounded = std::copysign(a.word & ~sign_mask, float_of(out.word));
    } else if (off && role.kind == Switch::Kind::to_integer) {
      out.truncate(a.value());
    } else if (off) {
      out.widen(in[role.data_input], operation.op, role.dropped_bits);
    }
    words[i] = out.word;
    result_.values[i] = out.unrounded;
    if (marking_ != Marking::none) result_.marks[i] = out.mark;
    any_unrounded |= out.unrounded != float_of(out.word) && !std::isnan(out.unrounded);
  }
  if (!any_unrounded) result_.values.clear();
  std::swap(result_, slots_[operation.out]);
}

void WideLanes::run(std::span<const sfpu::Operation> operations, std::span<const Role> roles,
                    const sfpu::Memory& memory) {
  for (size_t i = 0; i < operations.size(); ++i) {
    const sfpu::Operation& operation = operations[i];
    if (operation.op == sfpu::VectorOp::watch) continue;
    const bool off = roles[i].switch_index != Role::no_switch && off_[roles[i].switch_index];
    // A value that changes lanes goes on as an fp32.
    if (operation.op != sfpu::VectorOp::shuffle && needs_following(operation, off)) {
      follow(operation, roles[i], off, memory);
    } else {
      execute({&operation, 1}, memory);
      slots_[operation.out].values.clear();
      slots_[operation.out].marks.clear();
    }
  }
}

// Four rows are two vectors, of the even and the odd columns; on Grayskull they are one.
std::pair<size_t, size_t> WideLanes::slot_and_lane(size_t core, int tile, size_t position) const {
  const size_t word = static_cast<size_t>(tile) * tile_size + position;
  if (code_.arch == Arch::grayskull) return {code_.first_dst_slot + word / 64, core * 64 + word % 64};
  return {code_.first_dst_slot + word / 64 * 2 + word % 2, core * 32 + word % 64 / 2};
}

void WideLanes::write(size_t core, int tile, const WideTile& wide, const sfpu::Memory& memory) {
  for (size_t position = 0; position < tile_size; ++position) {
    const auto [index, lane] = slot_and_lane(core, tile, position);
    Slot& slot = slots_[index];
    uint32_t* words = memory.slots + index * memory.slot_lanes;
    if (!wide.values.empty()) {
      const double value = wide.values[position];
      if (!std::isnan(value) || !is_nan_bits(words[lane])) words[lane] = nearest_word(value);
      for (size_t i = slot.values.size(); i < memory.slot_lanes; ++i) slot.values.push_back(float_of(words[i]));
    }
    if (!slot.values.empty()) slot.values[lane] = wide.values.empty() ? float_of(words[lane]) : wide.values[position];
    if (!wide.marks.empty()) slot.marks.resize(memory.slot_lanes);
    if (!slot.marks.empty()) slot.marks[lane] = wide.marks.empty() ? 0 : wide.marks[position];
  }
}

WideTile WideLanes::read(size_t core, int tile, const sfpu::Memory& memory) const {
  WideTile wide{std::vector<double>(tile_size), std::vector<Mark>(marking_ == Marking::none ? 0 : tile_size)};
  for (size_t position = 0; position < tile_size; ++position) {
    const auto [index, lane] = slot_and_lane(core, tile, position);
    const Slot& slot = slots_[index];
    const uint32_t word = memory.slots[index * memory.slot_lanes + lane];
    wide.values[position] = slot.values.empty() ? float_of(word) : value_held(word, slot.values[lane]);
    if (!slot.marks.empty()) wide.marks[position] = slot.marks[lane];
  }
  return wide;
}

}  // namespace sfpusim::switched
