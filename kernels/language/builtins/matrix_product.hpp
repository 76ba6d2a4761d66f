// A matrix product on the matrix unit, and the stages by which it departs from the exact one.
#pragma once

#include <vector>

#include "kernels/exact/exact_sum.hpp"
#include "kernels/language/stage.hpp"
#include "sim/launch/matrix_core.hpp"

namespace sfpusim::language {

/// Each tile of the result is accumulated in Dst over the whole depth, and packed once.
struct MatrixProduct {
  MatrixSetup setup;  ///< Grayskull is modelled by Blackhole's units, which are Wormhole's without the erratum.
  MatmulShape shape;

  /// The operands are row-major, and hold values of their dtypes.
  [[nodiscard]] Array run(const Array& left, const Array& right, const Threads& host) const;
  [[nodiscard]] std::vector<Stage> stages(const Array& left, const Array& right, const Threads& host) const;

  [[nodiscard]] size_t result_tiles() const;
  /// For the whole product on one core.
  [[nodiscard]] Timing timing() const;
};

}  // namespace sfpusim::language
