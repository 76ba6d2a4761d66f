// The inputs of a sweep, and how they are cut into work.
#pragma once

#include <span>

#include "verify/sweep/sweep.hpp"

namespace sfpusim {

/// Consecutive encodings of the last operand that run as one tensor. Every core starts afresh for each block.
inline constexpr size_t batch_size = 16'384;

/// The encodings [first, end) of one operand.
struct Encodings {
  uint64_t first = 0;
  uint64_t end = 0;
};

/// The unit that threads and shards take: a block of a 16-bit last operand, or 65,536 encodings of a 32-bit one.
struct Group {
  std::vector<uint32_t> outer_words;  ///< Of the operands before the last.
  Encodings encodings;
};

/// Consecutive inputs that are counted together.
struct Stretch {
  Encodings encodings;
  uint32_t slice = 0;
  bool special = false;
};

/// How far an encoding is shifted up to make its word.
constexpr int word_shift(DType dtype) { return dtype == DType::bfloat16 ? 16 : 0; }

class Domain {
 public:
  /// Refuses a block float, and a range that holds no value.
  explicit Domain(std::span<const SweepOperand> operands);

  /// Refuses more than could ever be run.
  [[nodiscard]] uint64_t groups() const;
  [[nodiscard]] Group group(uint64_t index) const;

  /// The inputs of a block that are in range, by rising encoding.
  [[nodiscard]] std::vector<Stretch> stretches(const Group& group, Encodings block) const;

  /// How many inputs fall to this shard.
  [[nodiscard]] uint64_t inputs(Shard shard) const;

 private:
  struct Operand {
    DType dtype;
    std::vector<Encodings> spans;  ///< Each is of one sign.
    uint64_t count = 0;
  };

  std::vector<Operand> operands_;
  uint64_t group_size_ = batch_size;
  std::vector<uint64_t> group_starts_;
  uint32_t slice_mask_ = 0;
};

/// The operands, as words, of each row of the table of special values.
std::vector<std::vector<uint32_t>> special_inputs(std::span<const SweepOperand> operands);

}  // namespace sfpusim
