// Four rows of Dst, which vector code writes together or not at all. It is included once for each SIMD target.
#if defined(SFPUSIM_FPU_QUAD) == defined(HWY_TARGET_TOGGLE)
#ifdef SFPUSIM_FPU_QUAD
#undef SFPUSIM_FPU_QUAD
#else
#define SFPUSIM_FPU_QUAD
#endif

#include <algorithm>
#include <cstring>

#include "sim/tensix/fpu/apply.hpp"
#include "sim/tensix/registers/dst-inl.hpp"

// Unrolling keeps a quad in registers. Under the sanitizers it would only multiply the checks to be compiled.
#ifdef __SANITIZE_ADDRESS__
#define SFPUSIM_UNROLL(times)
#else
#define SFPUSIM_UNROLL(times) HWY_PRAGMA(GCC unroll times)
#endif

HWY_BEFORE_NAMESPACE();
namespace sfpusim::tensix::matrix::HWY_NAMESPACE {

using namespace tensix::HWY_NAMESPACE;

inline constexpr size_t lanes = hn::MaxLanes(di);

#if HWY_TARGET != HWY_SCALAR
inline constexpr hn::Repartition<int16_t, hn::DFromV<V>> d16;

/// `from_held` on both halves of each lane.
HWY_INLINE V both_from_held(V x) {
  return hn::OrAnd(hn::OrAnd(keep(x, 0x8000'8000), left<7>(x), all(0x7f80'7f80)), right<8>(x), all(0x007f'007f));
}
#endif

template <bool wide>
class Quad {
 public:
  /// For an instruction that does not read Dst.
  HWY_INLINE Quad(const DstRows& rows, Dst& dst, uint32_t first_row)
      : dst_(dst), index_(index_of(rows, dst, first_row) & (dst_rows - 4)) {}

  /// Undefined rows are first given the value that the instruction reads in them, which it is about to overwrite.
  HWY_INLINE Quad(const DstRows& rows, Dst& dst, uint32_t first_row, uint16_t if_undefined)
      : Quad(rows, dst, first_row) {
    if (HWY_LIKELY(std::memcmp(&dst.valid[index_], defined.data(), 4) == 0) || rows.reads_undefined) return;
    for (size_t index = index_; index < index_ + 4; ++index) {
      if (dst.valid[index]) continue;
      dst.rows[index].fill(if_undefined);
      if (wide) dst.rows[index + low_half].fill(if_undefined);
    }
  }

  [[nodiscard]] HWY_INLINE V read(uint32_t row, size_t column) const {
    return wide ? get_words(dst_, index_ + row, column) : get_bf16(dst_, index_ + row, column);
  }

  HWY_INLINE void set(uint32_t row, size_t column, V word) { results_[(row * dst_columns + column) / lanes] = word; }

  HWY_INLINE void commit() {
#if HWY_TARGET == HWY_SCALAR
    for (size_t i = 0; i < size; ++i) {
      (wide ? put_words : put_bf16)(results_[i], dst_, index_ + i / dst_columns, i % dst_columns);
    }
#else
    // The rows are next to each other, so the halves of two vectors fill one.
    auto* const top = reinterpret_cast<int16_t*>(&dst_.rows) + index_ * dst_columns;
    SFPUSIM_UNROLL(4)
    for (size_t i = 0; i < size; i += 2 * lanes) {
      const auto first = hn::BitCast(d16, results_[i / lanes]);
      const auto second = hn::BitCast(d16, results_[i / lanes + 1]);
      hn::StoreU(hn::ConcatOdd(d16, second, first), d16, top + i);
      if constexpr (wide) {
        const V low = both_from_held(hn::BitCast(di, hn::ConcatEven(d16, second, first)));
        hn::StoreU(hn::BitCast(d16, low), d16, top + low_half * dst_columns + i);
      }
    }
#endif
    define();
  }

  HWY_INLINE void define() { std::memcpy(&dst_.valid[index_], defined.data(), 4); }

  HWY_INLINE bool commit_if(bool right) {
    if (HWY_LIKELY(right)) commit();
    return right;
  }

 private:
  static constexpr size_t size = 4 * dst_columns;
  static constexpr std::array<bool, 4> defined{true, true, true, true};

  Dst& dst_;
  size_t index_;
  V results_[size / lanes];
};

}  // namespace sfpusim::tensix::matrix::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
