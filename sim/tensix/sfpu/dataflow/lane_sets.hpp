// Sets of lanes, known before the data is: boolean functions of conditions, held as binary decision diagrams.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <unordered_map>
#include <vector>

namespace sfpusim::sfpu {

struct WordsHash {
  template <size_t n>
  size_t operator()(const std::array<uint32_t, n>& words) const noexcept {
    uint64_t hash = 0;
    for (const uint32_t word : words) hash = (hash ^ word) * 0x9e37'79b9'7f4a'7c15;
    return hash ^ (hash >> 32);
  }
};

/// Two sets are equal for every input exactly when their ids are.
class LaneSets {
 public:
  using Id = uint32_t;
  static constexpr Id none = 0;
  static constexpr Id all = 1;

  /// `yes` where `condition` holds and `no` elsewhere. Both test only lower-numbered conditions.
  struct Branch {
    uint32_t condition = 0;
    Id yes = none;
    Id no = none;
    uint32_t size = 0;  ///< Tests in the diagram, unfolded into a tree.
  };

  /// The lanes in which a condition holds. Conditions are numbered from 1.
  Id where(uint32_t condition) { return branch(condition, all, none); }

  Id choose(Id test, Id yes, Id no);
  Id both(Id a, Id b) { return choose(a, b, none); }
  Id either(Id a, Id b) { return choose(a, all, b); }
  Id complement(Id a) { return choose(a, none, all); }

  /// Work on a set grows with its size, so callers give up on detail beyond this.
  [[nodiscard]] bool is_intricate(Id set) const { return branches_[set].size > 48; }

  [[nodiscard]] Branch top(Id set) const { return branches_[set]; }

 private:
  Id branch(uint32_t condition, Id yes, Id no);

  std::vector<Branch> branches_{{}, {}};
  std::unordered_map<std::array<uint32_t, 3>, Id, WordsHash> known_;
  std::unordered_map<std::array<uint32_t, 3>, Id, WordsHash> chosen_;
};

}  // namespace sfpusim::sfpu
