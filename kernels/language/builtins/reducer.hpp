// Products and sums, described so that their arithmetic can be run again under other settings.
#pragma once

#include <variant>
#include <vector>

#include "kernels/language/builtins/chain.hpp"
#include "kernels/language/builtins/matrix_product.hpp"
#include "sim/launch/graph.hpp"

namespace sfpusim::language {

/// Factors that are not those which the step means to multiply.
struct StrayFactors {
  enum class Kind : uint8_t { none, padding, misplaced, repacked };

  Kind kind = Kind::none;
  size_t count = 0;
  float value = 0;   ///< Of the padding.
  size_t meant = 0;  ///< How many factors there are to find, of which `count` are missed.
};

struct ProductWork {
  std::variant<Chain, HostChain> chain;
  Words factors;  ///< As in Factors.
  size_t width = 1;
  std::vector<size_t> columns;  ///< Of each row-major element of the result.
  /// The steps are tiles, and the columns are multiplied together afterwards, so their errors add up.
  bool joined = false;
  StrayFactors stray;
};

struct MatrixWork {
  MatrixProduct product;
  Array left;
  Array right;
};

using ReducerWork = std::variant<ProductWork, MatrixWork>;

class Reducer : public Procedure {
 public:
  [[nodiscard]] virtual ReducerWork work(std::span<const Tensor* const> inputs, const Threads& host) const = 0;

  /// Of its multiplications, where the settings name none.
  [[nodiscard]] virtual Fidelity fidelity() const { return Fidelity::hifi4; }
};

}  // namespace sfpusim::language
