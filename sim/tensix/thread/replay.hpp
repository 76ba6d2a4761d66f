// REPLAY: the buffer of 32 words that a thread records and plays again.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <span>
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

struct ReplayFields {
  explicit ReplayFields(uint32_t word)
      : index(bit_field(word, 18, 14)), count((bit_field(word, 9, 4) + 63) % 64 + 1), records(bit_set(word, 0)) {}

  uint32_t index;
  uint32_t count;
  bool records;
};

/// An entry has a `word`, and whatever else its user wants to know of where the word came from.
template <class Entry>
class ReplayBuffer {
 public:
  [[nodiscard]] bool is_recording() const { return left_to_record_ > 0; }
  [[nodiscard]] const std::array<Entry, 32>& entries() const { return entries_; }

  /// Calls `emit(entries, Replayed)` with what comes out, an entry a cycle. An entry never recorded has word 0.
  template <class Emit>
  void push(const Entry& entry, Emit emit) {
    const std::span<const Entry> one(&entry, 1);
    if (is_recording()) {
      entries_[next_++ % entries_.size()] = entry;
      --left_to_record_;
      return emit(one, also_run_ ? Replayed::no : Replayed::recorded_only);
    }
    if (opcode_of(entry.word) != Opcode::replay) return emit(one, Replayed::no);
    const auto [index, count, records] = ReplayFields(entry.word);
    if (records) {
      next_ = index;
      left_to_record_ = count;
      also_run_ = bit_set(entry.word, 1);
      return emit(one, Replayed::recorded_only);
    }
    for (uint32_t first = index, left = count; left > 0; first = 0) {
      const uint32_t length = std::min<uint32_t>(left, entries_.size() - first);
      emit(std::span<const Entry>(entries_).subspan(first, length), Replayed::yes);
      left -= length;
    }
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
