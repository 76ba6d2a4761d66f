// Which of the vector unit's instructions took a value out of fp32's range.
#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <utility>

#include "sim/tensix/sfpu/vector_unit.hpp"

namespace sfpusim::tensix::shadow {

/// What happened in the lane that stored one element, since the store before. Each is the pc of a word.
struct RangeEvents {
  std::optional<uint32_t> overflow;  ///< The last whose finite operands gave no finite result.
  std::optional<uint32_t> flush;     ///< The last whose result was too small to keep.
  std::optional<uint32_t> wrap;      ///< The last that set an exponent from an integer too wide for the field.
  std::optional<uint32_t> infinity;  ///< The first that made one in another way, as a branch for large inputs does.
  std::optional<uint32_t> store;
};

/// By index in Dst, of the top half if it is `wide`, and column. Only elements that a store changes are there.
using RangeTrace = std::map<std::pair<uint32_t, uint32_t>, RangeEvents>;

/// Whether it makes an exponent of the low bits of an integer.
bool can_wrap(uint32_t word);

/// Runs the words one at a time.
RangeTrace trace_range(VectorUnit unit, std::span<const Pushed> words, bool wide, const Context& context);

}  // namespace sfpusim::tensix::shadow
