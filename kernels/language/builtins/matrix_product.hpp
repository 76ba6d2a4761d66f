// A matrix product on the matrix unit.
#pragma once

#include "kernels/exact/exact_sum.hpp"
#include "sim/launch/matrix_core.hpp"
#include "sim/launch/timing.hpp"

namespace sfpusim::language {

/// Each tile of the result is accumulated in Dst over the whole depth, and packed once.
struct MatrixProduct {
  MatrixSetup setup;  ///< Grayskull is modelled by Blackhole's units, which are Wormhole's without the erratum.
  MatmulShape shape;

  /// The operands are row-major, and hold values of their dtypes.
  [[nodiscard]] Array run(const Array& left, const Array& right, const Threads& host) const;
  /// Dst is packed after each tile of the depth, and those parts are added in doubles.
  [[nodiscard]] Array run_with_exact_total(const Array& left, const Array& right, const Threads& host) const;

  [[nodiscard]] size_t result_tiles() const;
  /// For the whole product on one core.
  [[nodiscard]] Timing timing() const;
};

}  // namespace sfpusim::language
