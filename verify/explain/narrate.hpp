// A rung in words.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "verify/explain/departure.hpp"
#include "verify/explain/exact.hpp"
#include "verify/explain/explain.hpp"

namespace sfpusim::explainer {

/// The worked element at the step that a rung changes.
struct LocalChange {
  std::string op;  ///< Empty for an input or a scalar.
  std::vector<double> operands;
  double before = 0;
  double after = 0;
  std::optional<DType> rounded_to;  ///< Set if the change is a rounding.
  bool is_result = false;           ///< No later step follows.
};

/// The later step that most enlarges a relative change, and a sentence about it.
struct Magnifier {
  Magnification magnification;
  std::string text;
};

/// `before` and `after` trace the worked element through the later steps.
std::optional<Magnifier> find_magnifier(const LocalChange& change, const std::vector<StepValues>& before,
                                        const std::vector<StepValues>& after);

std::string formula_message(const Rung& rung, std::span<const std::string> operand_names);

std::string device_message(const Rung& rung, std::span<const std::string> operand_names,
                           const std::optional<LocalChange>& change);

}  // namespace sfpusim::explainer
