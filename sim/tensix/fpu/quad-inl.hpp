// Four rows of Dst, which vector code writes together or not at all. It is included once for each SIMD target.
#if defined(SFPUSIM_FPU_QUAD) == defined(HWY_TARGET_TOGGLE)
#ifdef SFPUSIM_FPU_QUAD
#undef SFPUSIM_FPU_QUAD
#else
#define SFPUSIM_FPU_QUAD
#endif

#include "sim/tensix/fpu/apply.hpp"
#include "sim/tensix/registers/dst-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace sfpusim::tensix::matrix::HWY_NAMESPACE {

using namespace tensix::HWY_NAMESPACE;

inline constexpr size_t lanes = hn::MaxLanes(di);

template <bool wide>
class Quad {
 public:
  HWY_INLINE Quad(const DstRows& rows, Dst& dst, uint32_t first_row)
      : dst_(dst), index_(index_of(rows, dst, first_row)), reads_undefined_(rows.reads_undefined) {}

  [[nodiscard]] HWY_INLINE V read(uint32_t row, size_t column, uint32_t if_undefined = 0) const {
    if (!dst_.valid[index_ + row] && !reads_undefined_) return all(if_undefined);
    return wide ? get_words(dst_, index_ + row, column) : get_bf16(dst_, index_ + row, column);
  }

  HWY_INLINE void set(uint32_t row, size_t column, V word) { results_[row][column / lanes] = word; }

  HWY_INLINE void commit() {
#pragma GCC unroll 4
    for (uint32_t row = 0; row < 4; ++row) {
      for (size_t column = 0; column < dst_columns; column += lanes) {
        const V word = results_[row][column / lanes];
        wide ? put_words(word, dst_, index_ + row, column) : put_bf16(word, dst_, index_ + row, column);
      }
    }
    std::fill_n(&dst_.valid[index_], 4, true);
  }

  HWY_INLINE bool commit_if(bool right) {
    if (HWY_LIKELY(right)) commit();
    return right;
  }

 private:
  Dst& dst_;
  uint32_t index_;
  bool reads_undefined_;
  V results_[4][dst_columns / lanes];
};

}  // namespace sfpusim::tensix::matrix::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
