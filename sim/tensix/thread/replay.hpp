// REPLAY: the buffer of 32 words that a thread records and plays again.
#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "arch/isa.hpp"
#include "base/bit_field.hpp"
#include "sim/program.hpp"

namespace sfpusim::tensix {

/// A word on its way to the backend.
struct Fetched {
  uint32_t word = 0;
  int8_t argument = -1;
  uint32_t file = 0;
  uint32_t line = 0;
  bool replayed = false;
  bool recorded_only = false;

  bool operator==(const Fetched&) const = default;
};

enum class Replayed : uint8_t {
  no,
  yes,
  recorded_only,  ///< It takes a cycle and does nothing.
};

/// An entry has a `word`, and whatever else its user wants to know of where the word came from.
template <class Entry>
class ReplayBuffer {
 public:
  [[nodiscard]] bool is_recording() const { return left_to_record_ > 0; }

  /// Calls `emit(entry, Replayed)` for each cycle's output. An entry never recorded has word 0.
  template <class Emit>
  void push(const Entry& entry, Emit emit) {
    if (is_recording()) {
      entries_[next_++ % entries_.size()] = entry;
      --left_to_record_;
      return emit(entry, also_run_ ? Replayed::no : Replayed::recorded_only);
    }
    if (opcode_of(entry.word) != Opcode::replay) return emit(entry, Replayed::no);
    const uint32_t index = bit_field(entry.word, 18, 14);
    const uint32_t count = (bit_field(entry.word, 9, 4) + 63) % 64 + 1;
    if (bit_set(entry.word, 0)) {
      next_ = index;
      left_to_record_ = count;
      also_run_ = bit_set(entry.word, 1);
      return emit(entry, Replayed::recorded_only);
    }
    for (uint32_t i = 0; i < count; ++i) emit(entries_[(index + i) % entries_.size()], Replayed::yes);
  }

  bool operator==(const ReplayBuffer&) const = default;

 private:
  std::array<Entry, 32> entries_{};
  uint32_t next_ = 0;
  uint32_t left_to_record_ = 0;
  bool also_run_ = false;
};

/// The same for the steps of a Program.
class ReplayExpander {
 public:
  /// What comes out, one word a cycle, when this instruction goes in. An entry never recorded is word 0.
  std::vector<Fetched> push(const Step& step, Arch arch);

  bool operator==(const ReplayExpander&) const = default;

 private:
  ReplayBuffer<Fetched> buffer_;
};

}  // namespace sfpusim::tensix
