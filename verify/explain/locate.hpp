// Finding the inputs at which a rung acts.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "verify/explain/explain.hpp"
#include "verify/explain/values.hpp"

namespace sfpusim::explainer {

/// An operand's elements, sorted into narrow bins by value.
class OperandBins {
 public:
  /// `values` has the shape of the result.
  OperandBins(std::string name, Values values);

  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] const Values& values() const { return values_; }

  /// `gains` has one figure for each element, and those of the given sign are the effect to be located.
  [[nodiscard]] std::optional<InputRange> locate(std::span<const double> gains, double sign) const;

 private:
  std::string name_;
  Values values_;
  std::vector<uint16_t> bin_of_;  ///< Only bins that hold something are numbered, in the order of their values.
  std::vector<size_t> counts_;
};

/// The range of whichever operand tells the most.
std::optional<InputRange> locate(std::span<const OperandBins> operands, std::span<const double> gains, double sign);

}  // namespace sfpusim::explainer
