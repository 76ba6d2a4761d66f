// What a core computes, as a graph of primitives. Instructions are written as expressions over Word and Mask, which add
// to the graph whatever cannot be worked out at once.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <unordered_map>
#include <vector>

#include "sim/tensix/sfpu/dataflow/lane_sets.hpp"
#include "sim/tensix/sfpu/engine/code.hpp"

namespace sfpusim::sfpu {

using NodeId = uint32_t;  ///< A node's inputs come before it. Node 0 is the constant 0, and fills unused inputs.

struct Node {
  VectorOp op = VectorOp::constant;
  bool never_denormal = false;
  bool maybe_unset = false;
  uint32_t imm = 0;
  std::array<NodeId, 4> in{};
  uint32_t zeros = 0;  ///< Bits known to be clear in every lane.
  uint32_t ones = 0;
};

class Dataflow;

/// 32 bits in each lane.
struct Word {
  Dataflow* flow = nullptr;
  NodeId id = 0;

  /// The value, if it is the same in every lane whatever the data.
  [[nodiscard]] std::optional<uint32_t> known() const;
  bool operator==(const Word&) const = default;
};

/// Some of the lanes.
struct Mask {
  Dataflow* flow = nullptr;
  LaneSets::Id id = LaneSets::none;

  [[nodiscard]] bool is_none() const { return id == LaneSets::none; }
  [[nodiscard]] bool is_all() const { return id == LaneSets::all; }
};

/// A Word, or a number that stands for one.
struct Operand {
  Operand(Word value) : word(value) {}          // NOLINT(google-explicit-constructor)
  Operand(uint32_t value) : constant(value) {}  // NOLINT(google-explicit-constructor)

  Word word;
  uint32_t constant = 0;
};

class Dataflow {
 public:
  Dataflow(Arch arch, bool optimise);
  Dataflow(const Dataflow&) = delete;
  Dataflow& operator=(const Dataflow&) = delete;

  Word constant(uint32_t value);
  Mask lanes(bool all) { return {this, all ? LaneSets::all : LaneSets::none}; }

  /// Folds constants and identities, and never makes the same node twice.
  Word apply(VectorOp op, Operand a, Operand b = 0U, Operand c = 0U, uint32_t imm = 0);

  /// What a register or Dst holds when nothing has set it.
  Word unset(uint32_t value);
  /// `word`, counted as unset because the kernel did not put it there.
  Word inherited(Word word);
  /// `word`, marked so that `prune` can tell whether read number `read` ever uses an unset lane.
  Word checked(Word word, uint32_t read);

  Word load(uint32_t slot, uint32_t zeros = 0);
  NodeId store(uint32_t slot, Word word);
  void watch(uint32_t note, Word word, Mask lanes);
  /// Takes back a store or a watch.
  void retract(NodeId id);

  Mask negative(Word word);
  Word select(Mask lanes, Operand yes, Operand no);
  /// Negative in these lanes and no others.
  Word word_of(Mask lanes);
  /// The same lanes, as a set that stays cheap to work with.
  Mask simplified(Mask lanes);

  /// A word that agrees with `word` in these lanes. It looks through earlier writes that covered all or none of them.
  Word within(Word word, Mask lanes);
  /// The same, and also looks beneath up to `depth` writes that covered only some of them.
  Word narrowed(Word word, Mask lanes, int depth = 3);

  /// SFPMAD on Wormhole or Blackhole, in the cheapest form that what is known of the inputs allows.
  /// Outside the `wanted` lanes it may be anything, so odd values there do not slow it down.
  Word mad(Word a, Word b, Word c, Mask wanted);

  [[nodiscard]] const std::vector<Node>& nodes() const { return nodes_; }
  [[nodiscard]] NodeId next_id() const { return static_cast<NodeId>(nodes_.size()); }
  LaneSets& sets() { return sets_; }

 private:
  struct Test {
    Word word;
    bool inverted = false;
  };

  Word word(Operand operand) { return operand.word.flow != nullptr ? operand.word : constant(operand.constant); }
  Word make(Node node);
  Word append(const Node& node);
  Word intern(const Node& node);
  std::optional<Word> rewritten(const Node& node);
  void deduce(Node& node) const;
  Test test_for(LaneSets::Id set);
  [[nodiscard]] std::optional<uint32_t> unfused_from(const Node& a, const Node& b, const Node& c) const;

  Arch arch_;
  bool optimise_;
  std::vector<Node> nodes_;
  std::unordered_map<std::array<uint32_t, 6>, NodeId, WordsHash> interned_;
  LaneSets sets_;
  std::unordered_map<LaneSets::Id, Test> tests_;
  std::unordered_map<NodeId, LaneSets::Id> negative_lanes_;  ///< Of the nodes that `test_for` made.
};

inline Word operator&(Word a, Operand b) { return a.flow->apply(VectorOp::bit_and, a, b); }
inline Word operator|(Word a, Operand b) { return a.flow->apply(VectorOp::bit_or, a, b); }
inline Word operator^(Word a, Operand b) { return a.flow->apply(VectorOp::bit_xor, a, b); }
inline Word operator+(Word a, Operand b) { return a.flow->apply(VectorOp::add, a, b); }
inline Word operator-(Word a, Operand b) { return a.flow->apply(VectorOp::subtract, a, b); }
inline Word operator-(Word a) { return a.flow->apply(VectorOp::subtract, 0U, a); }
inline Word operator*(Word a, Operand b) { return a.flow->apply(VectorOp::multiply, a, b); }
inline Word operator<<(Word a, Operand b) { return a.flow->apply(VectorOp::shift_left, a, b); }
inline Word operator>>(Word a, Operand b) { return a.flow->apply(VectorOp::shift_right, a, b); }
inline Word shift_right_signed(Word a, Operand b) { return a.flow->apply(VectorOp::shift_right_signed, a, b); }
inline Word minimum(Word a, Operand b) { return a.flow->apply(VectorOp::minimum, a, b); }
inline Word leading_zeros(Word a) { return a.flow->apply(VectorOp::leading_zeros, a); }
inline Word insert(Word into, Operand bits, uint32_t mask) {
  return into.flow->apply(VectorOp::insert, into, bits, mask);
}
inline Word flush(Word a, uint32_t kept = ~0U) { return a.flow->apply(VectorOp::flush, a, kept); }
inline Word shuffle(Word a, Word source_lane) { return a.flow->apply(VectorOp::shuffle, a, source_lane); }

inline Mask negative(Word a) { return a.flow->negative(a); }
inline Mask bit(Word a, Operand position) { return negative((a >> position) << 31); }
inline Mask equal(Word a, Operand b) { return negative(a.flow->apply(VectorOp::equal, a, b)); }
inline Mask less(Word a, Operand b) { return negative(a.flow->apply(VectorOp::less, a, b)); }
inline Mask less_sign_magnitude(Word a, Word b) { return negative(a.flow->apply(VectorOp::less_sign_magnitude, a, b)); }

inline Mask operator&(Mask a, Mask b) { return {a.flow, a.flow->sets().both(a.id, b.id)}; }
inline Mask operator|(Mask a, Mask b) { return {a.flow, a.flow->sets().either(a.id, b.id)}; }
inline Mask operator~(Mask a) { return {a.flow, a.flow->sets().complement(a.id)}; }
inline Mask select(Mask test, Mask yes, Mask no) {
  return {test.flow, test.flow->sets().choose(test.id, yes.id, no.id)};
}
inline Mask operator^(Mask a, Mask b) { return select(a, ~b, b); }
inline Word select(Mask test, Operand yes, Operand no) { return test.flow->select(test, yes, no); }

}  // namespace sfpusim::sfpu
