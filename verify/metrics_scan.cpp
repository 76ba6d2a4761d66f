#include "verify/metrics_scan.hpp"

#include <cmath>

#include "base/simd.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "verify/metrics_scan.cpp"
#include <hwy/foreach_target.h>
// foreach_target.h must come first.
#include <hwy/highway.h>

#include "base/doubles-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace sfpusim::HWY_NAMESPACE {

BlockScan scan_lanes(std::span<const double> golden, std::span<const double> values, const ErrorRecords& records,
                     double* relative) {
  using namespace double_lanes::HWY_NAMESPACE;
  namespace hn = hwy::HWY_NAMESPACE;
  const auto in_range = [](V size) HWY_ATTR {
    return hn::And(hn::Lt(size, all(0x1p127)), hn::Or(hn::Gt(size, all(0x1p-126)), is_zero(size)));
  };
  const V rtol = all(records.rtol * (1 - 0x1p-50));
  const V ulp_by_size = all(records.ulp * records.unit_at_one);
  const V ulp_always = all(records.unit_at_one == 0 ? records.ulp : 0);
  Mask ordinary = is_zero(all(0));
  Mask below_rtol = ordinary;
  Mask below_ulp = ordinary;
  V max_atol = all(0);
  V golden_low = all(golden[0]);
  V golden_high = golden_low;
  V values_low = all(values[0]);
  V values_high = values_low;
  for (size_t i = 0; i < golden.size(); i += hn::Lanes(doubles)) {
    const V g = hn::LoadU(doubles, &golden[i]);
    const V v = hn::LoadU(doubles, &values[i]);
    const V error = hn::Abs(hn::Sub(g, v));
    const V binade = from_bits(hn::And(bits(g), bits(all(INFINITY))));
    ordinary = hn::And(ordinary, hn::And(in_range(hn::Abs(g)), in_range(hn::Abs(v))));
    // Against a value of zero, an error is infinite and no error is NaN.
    const Mask under = hn::Le(error, hn::Mul(rtol, hn::Max(hn::Abs(v), all(0x1p-600))));
    below_rtol = hn::And(below_rtol, hn::AndNot(hn::And(is_zero(v), is_zero(g)), under));
    below_ulp = hn::And(below_ulp, hn::Le(error, hn::Add(hn::Mul(ulp_by_size, binade), ulp_always)));
    hn::StoreU(hn::IfThenZeroElse(is_zero(error), hn::Min(hn::Div(error, hn::Abs(g)), all(1))), doubles, relative + i);
    max_atol = hn::Max(max_atol, error);
    golden_low = hn::Min(golden_low, g), golden_high = hn::Max(golden_high, g);
    values_low = hn::Min(values_low, v), values_high = hn::Max(values_high, v);
  }
  const auto least = [](V x) HWY_ATTR { return hn::GetLane(hn::MinOfLanes(doubles, x)); };
  const auto most = [](V x) HWY_ATTR { return hn::GetLane(hn::MaxOfLanes(doubles, x)); };
  return {hn::AllTrue(doubles, ordinary),         !std::isnan(records.rtol) && !hn::AllTrue(doubles, below_rtol),
          !hn::AllTrue(doubles, below_ulp),       most(max_atol),
          {least(golden_low), most(golden_high)}, {least(values_low), most(values_high)}};
}

}  // namespace sfpusim::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace sfpusim {

HWY_EXPORT(scan_lanes);

BlockScan scan_block(std::span<const double> golden, std::span<const double> values, const ErrorRecords& records,
                     double* relative) {
  simd_target();
  return HWY_DYNAMIC_DISPATCH(scan_lanes)(golden, values, records, relative);
}

}  // namespace sfpusim
#endif
