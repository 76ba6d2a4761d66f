#include "sim/tensix/sfpu/dataflow/dataflow.hpp"

#include <algorithm>
#include <bit>

#include "arch/format.hpp"
#include "arch/mad.hpp"

namespace sfpusim::sfpu {
namespace {

using enum VectorOp;

bool is_constant(const Node& node) { return node.op == VectorOp::constant; }
bool is_constant(const Node& node, uint32_t value) { return is_constant(node) && node.imm == value; }
bool has_magnitude(const Node& node, float value) {
  return is_constant(node) && (node.imm & ~sign_mask) == bits_of(value);
}

/// At most this many bits of the significand matter.
int width(const Node& node) { return 24 - std::min(std::countr_one(node.zeros), 23); }

/// For a mask that changes neither the exponent nor a clear fraction.
bool spares_exponent(const Node& mask) { return (mask.ones & exponent_mask) == exponent_mask; }

}  // namespace

std::optional<uint32_t> Word::known() const {
  const Node& node = flow->nodes()[id];
  return is_constant(node) ? std::optional(node.imm) : std::nullopt;
}

Dataflow::Dataflow(Arch arch, bool optimise) : arch_(arch), optimise_(optimise) { constant(0); }

Word Dataflow::append(const Node& node) {
  nodes_.push_back(node);
  return {this, next_id() - 1};
}

Word Dataflow::intern(const Node& node) {
  const std::array key{static_cast<uint32_t>(node.op), node.imm, node.in[0], node.in[1], node.in[2], node.in[3]};
  const auto [entry, is_new] = interned_.try_emplace(key, next_id());
  return is_new ? append(node) : Word{this, entry->second};
}

Word Dataflow::constant(uint32_t value) {
  if (value == 0 && !nodes_.empty()) return {this, 0};
  const bool denormal = exponent_field(value) == 0 && (value & fraction_mask) != 0;
  return intern({.never_denormal = !denormal, .imm = value, .zeros = ~value, .ones = value});
}

Word Dataflow::apply(VectorOp op, Operand a, Operand b, Operand c, uint32_t imm) {
  return make({.op = op, .imm = imm, .in = {word(a).id, word(b).id, word(c).id}});
}

Word Dataflow::make(Node node) {
  if (std::all_of(node.in.begin(), node.in.begin() + 3, [&](NodeId id) { return is_constant(nodes_[id]); })) {
    const std::array inputs{nodes_[node.in[0]].imm, nodes_[node.in[1]].imm, nodes_[node.in[2]].imm, ~0U};
    return constant(evaluate(node.op, node.imm, inputs, arch_));
  }
  deduce(node);
  if ((node.zeros | node.ones) == ~0U) return constant(node.ones);
  if (const auto simpler = rewritten(node)) return *simpler;
  return intern(node);
}

void Dataflow::deduce(Node& node) const {
  const Node& a = nodes_[node.in[0]];
  const Node& b = nodes_[node.in[1]];
  const Node& c = nodes_[node.in[2]];
  const auto know = [&](uint32_t zeros, uint32_t ones, bool never_denormal = false) {
    node.zeros = zeros;
    node.ones = ones;
    node.never_denormal = never_denormal || (ones & exponent_mask) != 0;
  };
  const uint32_t places = b.imm & 31;
  switch (node.op) {
    case bit_and: return know(a.zeros | b.zeros, a.ones & b.ones, a.never_denormal && spares_exponent(b));
    case bit_or: return know(a.zeros & b.zeros, a.ones | b.ones, a.never_denormal && (b.zeros | sign_mask) == ~0U);
    case bit_xor:
      return know((a.zeros & b.zeros) | (a.ones & b.ones), (a.zeros & b.ones) | (a.ones & b.zeros),
                  a.never_denormal && is_constant(b, sign_mask));
    case shift_left: return is_constant(b) ? know(~(~a.zeros << places), a.ones << places) : void();
    case shift_right: return is_constant(b) ? know(~(~a.zeros >> places), a.ones >> places) : void();
    case field: return know(c.zeros, 0);
    case mantissa_first:
    case exponent_first: return know(evaluate(node.op, 0, {a.zeros}, arch_), evaluate(node.op, 0, {a.ones}, arch_));
    case VectorOp::equal: return ((a.zeros & b.ones) | (a.ones & b.zeros)) != 0 ? know(~0U, 0) : void();
    case VectorOp::insert:
      return know((a.zeros & c.zeros) | (b.zeros & c.ones), (a.ones & c.zeros) | (b.ones & c.ones),
                  a.never_denormal && is_constant(c, sign_mask));
    case VectorOp::select:
      node.maybe_unset = b.maybe_unset || c.maybe_unset;
      return know(b.zeros & c.zeros, b.ones & c.ones, b.never_denormal && c.never_denormal);
    case VectorOp::flush: return know(a.zeros | b.zeros, 0, true);
    case round_float: return know(c.zeros, 0, true);
    case to_float:
    case VectorOp::mad:
    case mad_float:
    case mad_unfused: return know(0, 0, true);
    default: return;
  }
}

std::optional<Word> Dataflow::rewritten(const Node& node) {
  const Node a = nodes_[node.in[0]];
  const Node b = nodes_[node.in[1]];
  const Node c = nodes_[node.in[2]];
  const auto at = [&](NodeId id) { return Word{this, id}; };
  const Word first = at(node.in[0]);
  const Word second = at(node.in[1]);
  switch (node.op) {
    case bit_and:
      if ((a.zeros | b.ones) == ~0U) return first;
      if (a.op == shift_right && is_constant(nodes_[a.in[1]])) {
        return apply(field, at(a.in[0]), nodes_[a.in[1]].imm & 31, second);
      }
      break;
    case bit_xor:
    case subtract:
      if (first == second) return constant(0);
      [[fallthrough]];
    case bit_or:
    case add:
    case shift_left:
    case shift_right:
    case VectorOp::shift_right_signed:
      if (is_constant(b, 0)) return first;
      break;
    case VectorOp::insert:
      // Two half-word writes leave nothing of what was there before.
      if (a.op == VectorOp::insert && (nodes_[a.in[2]].ones | c.ones) == ~0U) {
        return apply(VectorOp::insert, at(a.in[1]), second, at(node.in[2]));
      }
      break;
    case VectorOp::select:
      if (node.in[1] == node.in[2]) return second;
      break;
    case VectorOp::flush:
      if (optimise_ && a.never_denormal) return first & second;
      break;
    case mantissa_first:
    case exponent_first:
      if (a.op == (node.op == mantissa_first ? exponent_first : mantissa_first)) return at(a.in[0]);
      break;
    case VectorOp::shuffle:
      if (is_constant(a)) return first;
      break;
    default: break;
  }
  return std::nullopt;
}

Word Dataflow::unset(uint32_t value) { return intern({.op = VectorOp::unset, .maybe_unset = true, .imm = value}); }

Word Dataflow::inherited(Word word) {
  return intern({.op = VectorOp::inherited, .maybe_unset = true, .in = {word.id}});
}

Word Dataflow::checked(Word word, uint32_t read) {
  const Node& node = nodes_[word.id];
  return intern({VectorOp::read, node.never_denormal, false, read, {word.id}, node.zeros, node.ones});
}

Word Dataflow::load(uint32_t slot, uint32_t zeros) {
  return append({.op = VectorOp::load, .imm = slot, .zeros = zeros});
}

NodeId Dataflow::store(uint32_t slot, Word word) {
  return append({.op = VectorOp::store, .imm = slot, .in = {word.id}}).id;
}

void Dataflow::watch(uint32_t note, Word word, Mask lanes) {
  append({.op = VectorOp::watch, .imm = note, .in = {word.id, word_of(lanes).id}});
}

void Dataflow::retract(NodeId id) {
  VectorOp& op = nodes_[id].op;
  if (op == VectorOp::store || op == VectorOp::watch) op = copy;
}

Mask Dataflow::negative(Word word) {
  const Node& node = nodes_[word.id];
  if (((node.zeros | node.ones) & sign_mask) != 0) return lanes((node.ones & sign_mask) != 0);
  if (node.op == bit_xor && is_constant(nodes_[node.in[1]], sign_mask)) return ~negative({this, node.in[0]});
  const auto found = negative_lanes_.find(word.id);
  return {this, found != negative_lanes_.end() ? found->second : sets_.where(word.id)};
}

// A set's conditions are the ids of nodes, each true where its node is negative.
Dataflow::Test Dataflow::test_for(LaneSets::Id set) {
  const LaneSets::Branch top = sets_.top(set);
  const auto is_leaf = [](LaneSets::Id side) { return side == LaneSets::none || side == LaneSets::all; };
  const Word condition{this, top.condition};
  if (is_leaf(top.yes) && is_leaf(top.no)) return {condition, top.yes == LaneSets::none};
  if (const auto found = tests_.find(set); found != tests_.end()) return found->second;

  const bool inverted = test_for(is_leaf(top.yes) ? top.no : top.yes).inverted;
  const auto arm = [&](LaneSets::Id side) { return word_of({this, inverted ? sets_.complement(side) : side}); };
  const Word yes = arm(top.yes);
  const Word word = apply(VectorOp::select, condition, yes, arm(top.no));
  const LaneSets::Id others = sets_.complement(set);
  negative_lanes_[word.id] = inverted ? others : set;
  tests_[others] = {word, !inverted};
  return tests_[set] = {word, inverted};
}

Word Dataflow::word_of(Mask lanes) {
  if (lanes.is_all() || lanes.is_none()) return constant(lanes.is_all() ? ~0U : 0);
  const Test test = test_for(lanes.id);
  return test.inverted ? test.word ^ sign_mask : test.word;
}

Word Dataflow::select(Mask lanes, Operand yes, Operand no) {
  if (lanes.is_all() || lanes.is_none()) return word(lanes.is_all() ? yes : no);
  const Test test = test_for(lanes.id);
  return test.inverted ? apply(VectorOp::select, test.word, no, yes) : apply(VectorOp::select, test.word, yes, no);
}

Mask Dataflow::simplified(Mask lanes) {
  return sets_.is_intricate(lanes.id) ? negative(apply(copy, word_of(lanes))) : lanes;
}

Word Dataflow::within(Word word, Mask lanes) {
  while (optimise_ && !lanes.is_all() && nodes_[word.id].op == VectorOp::select) {
    const std::array in = nodes_[word.id].in;
    const Mask covered = lanes & negative({this, in[0]});
    if (covered.id != lanes.id && !covered.is_none()) break;
    word.id = in[covered.is_none() ? 2 : 1];
  }
  return word;
}

Word Dataflow::narrowed(Word word, Mask lanes, int depth) {
  word = within(word, lanes);
  if (!optimise_ || depth == 0 || lanes.is_all() || nodes_[word.id].op != VectorOp::select) return word;
  const std::array in = nodes_[word.id].in;
  const Word test{this, in[0]};
  const Word yes = narrowed({this, in[1]}, lanes & negative(test), depth - 1);
  return apply(VectorOp::select, test, yes, narrowed({this, in[2]}, lanes & ~negative(test), depth - 1));
}

/// The smallest result from which a * b, rounded, plus c, rounded, is SFPMAD's; nothing if it may not be.
///
/// The two agree when only one of the two roundings is inexact, and no range rule of SFPMAD applies.
/// - With c zero it is one multiply. 2^-126 itself is left out, since IEEE rounds up to it from below.
/// - With a factor of 1 or 0 it is one add, for which the adder's three extra bits and its jam suffice.
/// - With a factor that is a power of two, or widths that total 24 at most, the product is exact if it is normal. If it
///   is not, it is under 2^-31 of a result of at least 2^-95, and both ways give c. A result of zero is accepted too,
///   so a product that only IEEE rounds up to 2^-126 must not be able to cancel c: that takes a factor that scales
///   down, a b of 24 bits, and a c of that size.
/// The test "SFPMAD takes no short cut just outside the cases where one is right" has a case beyond each limit.
std::optional<uint32_t> Dataflow::unfused_from(const Node& a, const Node& b, const Node& c) const {
  if (has_magnitude(c, 0)) return smallest_normal_bits + 1;
  if (has_magnitude(a, 1) || has_magnitude(a, 0)) return smallest_normal_bits;

  constexpr uint32_t clear_of_underflow = bits_of(0x1p-95F);
  if (width(a) == 1) {
    const bool scales_up = is_constant(a) && exponent_field(a.imm) > 127;
    const bool cannot_cancel_underflow = scales_up || width(b) < 24 || (is_constant(c) && exponent_field(c.imm) > 1);
    return cannot_cancel_underflow ? std::optional(clear_of_underflow) : std::nullopt;
  }
  // Wormhole's lost sticky bit needs a product of significands above 3.5, and an addend with low bits.
  const bool keeps_sticky_bit = arch_ == Arch::blackhole || std::max({width(a), width(b), width(c)}) <= 12 ||
                                (is_constant(a) && (a.imm & fraction_mask) <= (bits_of(1.75F) & fraction_mask));
  return width(a) + width(b) <= 24 && keeps_sticky_bit ? std::optional(clear_of_underflow) : std::nullopt;
}

Word Dataflow::mad(Word a, Word b, Word c, Mask wanted) {
  if (!optimise_) return apply(VectorOp::mad, a, b, c);
  a = sfpu::flush(a);
  b = sfpu::flush(b);
  c = sfpu::flush(c);
  auto smallest = unfused_from(nodes_[a.id], nodes_[b.id], nodes_[c.id]);
  if (!smallest) smallest = unfused_from(nodes_[b.id], nodes_[a.id], nodes_[c.id]);
  return make({.op = smallest ? mad_unfused : mad_float,
               .imm = smallest.value_or(0),
               .in = {a.id, b.id, c.id, word_of(wanted).id}});
}

}  // namespace sfpusim::sfpu
