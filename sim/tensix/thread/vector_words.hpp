// The vector unit's words, held back so that they run as one block.
#pragma once

#include <algorithm>
#include <span>
#include <utility>
#include <vector>

#include "base/flatten.hpp"
#include "sim/tensix/thread/frontend.hpp"

namespace sfpusim::tensix {

class VectorWords {
 public:
  explicit VectorWords(Arch arch) : units_(tensix_units(arch)) {}

  [[nodiscard]] bool empty() const { return size_ == 0; }
  [[nodiscard]] bool full() const { return size_ >= longest; }
  [[nodiscard]] std::span<const Pushed> words() const { return {words_.data(), size_}; }
  void clear() { size_ = 0; }

  /// The words that touch nothing but the counters can stay among the vector unit's own.
  [[nodiscard]] bool joins(uint32_t word) const {
    const Opcode opcode = opcode_of(word);
    return units_[word >> 24] == TensixUnit::vector || opcode == Opcode::incrwc || opcode == Opcode::nop ||
           opcode == Opcode::dmanop || (opcode == Opcode::setrwc && bit_field(word, 23, 22) == 0);
  }

  void add(const Pushed& word) {
    *room_for(1) = word;
    ++size_;
  }

  /// Adds words for as long as they join, and returns how many.
  size_t add_while_joining(std::span<const Pushed> words) {
    Pushed* const out = room_for(words.size());
    size_t done = 0;
    for (; done < words.size() && joins(words[done].word); ++done) out[done] = words[done];
    size_ += done;
    return done;
  }

  /// The same for words that have yet to go through a replay buffer. Recording and playing is most of what a vector
  /// kernel does.
  SFPUSIM_FLATTEN size_t add_through(ReplayBuffer<Pushed>& replay, std::span<const Pushed> words) {
    constexpr size_t most_replayed = 64;
    uint32_t last_played = 0;
    size_t done = 0;
    for (; done < words.size(); ++done) {
      const Pushed word = words[done];
      if (replay.is_recording() || opcode_of(word.word) != Opcode::replay) {
        if (!joins(word.word)) break;
      } else if (ReplayFields(word.word).records) {
        last_played = 0;
      } else if (std::exchange(last_played, word.word) != word.word && !plays_only_joining(replay, word.word)) {
        break;
      }
      Pushed* const first = room_for(most_replayed);
      Pushed* out = first;
      replay.push(Pushed::of(word.word, word.pc, true), [&](std::span<const Pushed> entries, Replayed how) {
        if (how == Replayed::yes) return void(out = std::copy(entries.begin(), entries.end(), out));
        *out++ = Pushed::of(how == Replayed::no ? word.word : nop_word, word.pc);
      });
      first->gap = word.gap;
      size_ += out - first;
    }
    return done;
  }

 private:
  static constexpr size_t longest = 4096;

  [[gnu::noinline]] void grow(size_t count) { words_.resize(size_ + count + 256); }
  Pushed* room_for(size_t count) {
    if (size_ + count > words_.size()) grow(count);
    return words_.data() + size_;
  }

  [[nodiscard]] bool plays_only_joining(const ReplayBuffer<Pushed>& replay, uint32_t word) const {
    const ReplayFields fields(word);
    for (uint32_t i = fields.index; i < fields.index + fields.count; ++i) {
      if (!joins(replay.entries()[i % replay.entries().size()].word)) return false;
    }
    return true;
  }

  const std::array<TensixUnit, 256>& units_;
  std::vector<Pushed> words_;
  size_t size_ = 0;
};

}  // namespace sfpusim::tensix
