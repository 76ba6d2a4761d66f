#include "sim/tensix/sfpu/cells.hpp"

#include <algorithm>
#include <cstddef>
#include <cstring>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "sim/tensix/sfpu/cells.cpp"
#include <hwy/foreach_target.h>
// foreach_target.h must come first.
#include <hwy/highway.h>

#include "sim/tensix/registers/dst-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace sfpusim::sfpu::HWY_NAMESPACE {
namespace {

using namespace tensix::HWY_NAMESPACE;

constexpr size_t row_lanes = dst_columns / 2;

// Four rows are 32 words, each with an even column in its low half and the next column in its high half.
constexpr size_t byte_of(uint32_t index, size_t lane) {
  return index * sizeof(tensix::Dst::Row) + lane * sizeof(uint32_t);
}

HWY_INLINE V get_pairs(const tensix::Dst& dst, uint32_t index, size_t lane) {
  std::array<uint32_t, hn::MaxLanes(di)> pairs{};
  std::memcpy(pairs.data(), reinterpret_cast<const std::byte*>(&dst.rows) + byte_of(index, lane), sizeof(pairs));
  return get(pairs.data());
}
HWY_INLINE void put_pairs(V x, tensix::Dst& dst, uint32_t index, size_t lane) {
  std::array<uint32_t, hn::MaxLanes(di)> pairs{};
  put(x, pairs.data());
  std::memcpy(reinterpret_cast<std::byte*>(&dst.rows) + byte_of(index, lane), pairs.data(), sizeof(pairs));
}

/// In the top half of each lane.
template <bool odd>
HWY_INLINE V get_column(const tensix::Dst& dst, uint32_t index, size_t lane) {
  return odd ? keep(get_pairs(dst, index, lane), bf16_mask) : left<16>(get_pairs(dst, index, lane));
}
template <bool odd>
HWY_INLINE void put_column(V x, tensix::Dst& dst, uint32_t index, size_t lane) {
  const V other = keep(get_pairs(dst, index, lane), odd ? ~bf16_mask : bf16_mask);
  put_pairs(hn::Or(other, odd ? keep(x, bf16_mask) : right<16>(x)), dst, index, lane);
}

template <bool odd>
HWY_INLINE void read_cell(const tensix::Dst& dst, uint32_t index, bool wide, uint32_t* to) {
#pragma GCC unroll 4
  for (size_t i = 0; i < group_lanes; i += hn::Lanes(di)) {
    const V top = get_column<odd>(dst, index, i);
    put(wide ? hn::Or(top, to_held(right<16>(get_column<odd>(dst, index + low_half, i)))) : top, to + i);
  }
}

template <bool odd>
HWY_INLINE void write_cell(const uint32_t* from, tensix::Dst& dst, uint32_t index, bool wide) {
#pragma GCC unroll 4
  for (size_t i = 0; i < group_lanes; i += hn::Lanes(di)) {
    const V x = get(from + i);
    put_column<odd>(x, dst, index, i);
    if (wide) put_column<odd>(left<16>(from_held(x)), dst, index + low_half, i);
  }
}

}  // namespace

void read_all(std::span<const CellPort> ports, const tensix::Dst& dst, uint32_t base, const Memory memory) {
  for (const auto [cell, operand] : ports) {
    const uint32_t index = cell.index(dst, base);
    uint32_t* to = memory.slots + operand * group_lanes;
    if (cell.is_valid_bits) {
      for (size_t row = 0; row < 4; ++row)
        std::fill_n(to + row * row_lanes, row_lanes, dst.valid[index + row] ? ~0U : 0);
      continue;
    }
    const bool wide = cell.view == Cell::View::wide;
    (cell.address & 2) != 0 ? read_cell<true>(dst, index, wide, to) : read_cell<false>(dst, index, wide, to);
  }
}

void write_all(std::span<const CellPort> ports, tensix::Dst& dst, uint32_t base, const Memory memory) {
  for (const auto [cell, operand] : ports) {
    const uint32_t index = cell.index(dst, base);
    const uint32_t* from =
        operand < 0 ? memory.constants + ~operand * group_lanes : memory.slots + operand * group_lanes;
    if (cell.is_valid_bits) {
      for (size_t row = 0; row < 4; ++row) dst.valid[index + row] = (from[row * row_lanes] & sign_mask) != 0;
      continue;
    }
    const bool wide = cell.view == Cell::View::wide;
    (cell.address & 2) != 0 ? write_cell<true>(from, dst, index, wide) : write_cell<false>(from, dst, index, wide);
  }
}

bool compare_all(std::span<const tensix::Pushed> words, const uint32_t* expected, std::span<const uint32_t> fixed) {
  static_assert(sizeof(tensix::Pushed) == 2 * sizeof(uint32_t) && offsetof(tensix::Pushed, word) == 0);
  V differences = all(0);
  size_t i = 0;
  for (; i + hn::Lanes(di) <= words.size(); i += hn::Lanes(di)) {
    auto word = hn::Zero(du);
    auto rest = hn::Zero(du);
    hn::LoadInterleaved2(du, reinterpret_cast<const uint32_t*>(&words[i]), word, rest);
    const V different = hn::Xor(hn::BitCast(di, word), get(expected + i));
    differences = hn::Or(differences, fixed.empty() ? different : hn::And(different, get(&fixed[i])));
  }
  for (; i < words.size(); ++i) {
    if (((words[i].word ^ expected[i]) & (fixed.empty() ? ~0U : fixed[i])) != 0) return false;
  }
  return hn::AllTrue(di, equals(differences, 0));
}

}  // namespace sfpusim::sfpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE

namespace sfpusim::sfpu {
namespace {

HWY_EXPORT(read_all);
HWY_EXPORT(write_all);
HWY_EXPORT(compare_all);

}  // namespace

void read_cells(std::span<const CellPort> ports, const tensix::Dst& dst, uint32_t base, const Memory& memory) {
  HWY_DYNAMIC_DISPATCH(read_all)(ports, dst, base, memory);
}

void write_cells(std::span<const CellPort> ports, tensix::Dst& dst, uint32_t base, const Memory& memory) {
  HWY_DYNAMIC_DISPATCH(write_all)(ports, dst, base, memory);
}

bool same_words(std::span<const tensix::Pushed> words, const uint32_t* expected, std::span<const uint32_t> fixed) {
  return HWY_DYNAMIC_DISPATCH(compare_all)(words, expected, fixed);
}

}  // namespace sfpusim::sfpu

#endif
