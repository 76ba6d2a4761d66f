#include "base/simd.hpp"

#include <hwy/targets.h>

#include <cstdlib>

#include "base/names.hpp"

namespace sfpusim {
namespace {

std::string_view choose_target() {
  constexpr int64_t portable = HWY_SCALAR | HWY_EMU128;
  int64_t allowed = portable | HWY_AVX2 | HWY_AVX3;
  if (const char* cap = std::getenv("SFPUSIM_SIMD"); cap != nullptr && *cap != '\0') {
    allowed = parse_name<int64_t>(cap, "SFPUSIM_SIMD value", "portable, avx2, avx512",
                                  {{"portable", portable}, {"avx2", portable | HWY_AVX2}, {"avx512", allowed}});
  }
  hwy::DisableTargets(~allowed);
  const int64_t usable = hwy::SupportedTargets() & allowed;
  // SupportedTargets leaves the dispatcher pointing at the uncapped choice.
  hwy::GetChosenTarget().Update(usable);
  if ((usable & HWY_AVX3) != 0) return "avx512";
  return (usable & HWY_AVX2) != 0 ? "avx2" : "portable";
}

}  // namespace

std::string_view simd_target() {
  static const std::string_view target = choose_target();
  return target;
}

}  // namespace sfpusim
