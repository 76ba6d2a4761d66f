// Lists that a comparison runs over, beyond its chips, releases, dtypes and fidelities.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "verify/case.hpp"

namespace sfpusim {

struct CompareChoice {
  std::string value;  ///< As a table shows it. Choices of equal value count once.
  std::function<void(Case&)> apply;
};

struct CompareList {
  std::string name;  ///< Of its column.
  std::vector<CompareChoice> choices;
  /// Each choice has inputs or a golden of its own, so its rows are not rivals of the others'.
  bool sets_problem = false;
};

/// The value "none" leaves the parameter out.
CompareList param_list(const std::string& param, const std::vector<std::string>& values);
CompareList seed_list(const std::vector<uint64_t>& seeds);
/// Each is one shape for all operands, or one for each with ':' between: "32x256:256x64".
CompareList shape_list(const std::vector<std::string>& shapes);
/// "16" or "32": the width of Dst, in which sums are accumulated.
CompareList dst_list(const std::vector<std::string>& widths);
/// Ops that compute the same thing in different ways.
CompareList kernel_list(const std::vector<OpSource>& kernels);

}  // namespace sfpusim
