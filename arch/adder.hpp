// The matrix unit's adder, through which all of its floating-point instructions go: terms, and their merge with Dst.
//
// Values are words in fp32's order. An fp16 keeps its own bias, with its five bits of exponent in bits 27:23.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <optional>
#include <span>

#include "arch/fpu.hpp"

namespace sfpusim::adder {

/// `units` x 2^(exponent - 150). The exponent is nominal: it ignores carries and cancellation, and counts even when
/// the value is zero.
struct Term {
  int64_t units = 0;
  int exponent = 0;

  /// A term whose exponent is not above 0 is dropped.
  [[nodiscard]] constexpr Term scaled(int places) const {
    return exponent + places > 0 ? Term{units, exponent + places} : Term{};
  }
};

/// The smaller operand is rounded at the larger one's last place, whatever the width of Dst. With `keeps_denormal_b`,
/// a `b` with exponent field 0 has a hidden one unless all its bits are clear.
Term sum(uint32_t a, uint32_t b, bool keeps_denormal_b = false);

/// Up to eight products, each rounded ten bits below the largest. The exponent has the biases of both factors, and is
/// not yet `scaled`. With `keeps_denormal_b`, no `b` is zero.
Term products(std::span<const uint32_t> a, std::span<const uint32_t> b, const MultiplyPhase& phase,
              bool keeps_denormal_b = false);

struct Merged {
  uint32_t word = 0;
  std::optional<uint32_t> but_for_erratum;  ///< Set where Wormhole's erratum made `word` wrong.
};

/// One instruction's addition of its terms to Dst, whose format is bf16, fp16 or fp32. A term's ties go toward
/// +infinity, and Dst's away from zero.
Merged merge(std::initializer_list<Term> terms, uint32_t dst, DstFormat format, Arch arch);

}  // namespace sfpusim::adder
