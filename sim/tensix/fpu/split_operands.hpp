// What MVMUL derives from SrcA and SrcB, and keeps for the next ones. Each part is made when it is first used.
#pragma once

#include <array>
#include <cstdint>

#include "sim/tensix/registers/src.hpp"

namespace sfpusim::tensix::matrix {

/// One bank, in parts of 16 rows for SrcA and 4 rows for SrcB.
struct SplitSrc {
  struct Source {
    uint64_t version = 0;
    uint32_t bank = 0;
    uint32_t bits = 0;

    bool operator==(const Source&) const = default;
  };

  enum class Holds : uint8_t { unknown, zeros, numbers, infinity };

  struct alignas(4) Part {
    Holds holds = Holds::unknown;  ///< Once it is known, the part has its exponents.
    std::array<bool, 2> has_pieces{};
    bool low_pieces_are_zero = false;
  };

  Source source;
  std::array<Part, 16> parts{};
  /// The high and the low piece of each element, as floats.
  alignas(64) std::array<std::array<SrcBank::Row, src_rows>, 2> pieces{};
  /// The exponents of elements k and k + 8 of a column of SrcA or a row of SrcB, in the halves of one word.
  alignas(64) std::array<uint32_t, src_rows * 8> exponents{};
};

struct SplitOperands {
  SplitSrc a;
  SplitSrc b;
  /// The largest exponent in each group of products does not depend on the phase. These are for four rows of Dst
  /// each, and there are as many as the product of two tiles needs.
  alignas(64) std::array<std::array<SrcBank::Row, 4>, 32> largest{};
  std::array<uint8_t, 32> largest_of{};  ///< The part of SrcA plus one, or 0.
};

}  // namespace sfpusim::tensix::matrix
