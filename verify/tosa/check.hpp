// What the files of the rules share. Callers use rules.hpp.
#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "verify/tosa/rules.hpp"

namespace sfpusim::tosa {

Outcome check(const Exact& rule, const Tensors& tensors);
Outcome check(const Ulp& rule, const Tensors& tensors);
Outcome check(const ReduceProduct& rule, const Tensors& tensors);
Outcome check(const Relative& rule, const Tensors& tensors);
Outcome check(const AbsError& rule, const Tensors& tensors);
Outcome check(const DotProduct& rule, const Tensors& tensors);
Outcome check(const FpSpecial& rule, const Tensors& tensors);
Outcome check(const RescaleInexact& rule, const Tensors& tensors);

const FloatFormat& require_floats(const Tensors& tensors, std::string_view mode);

/// One element of each tensor. Without bounds, `bound` is 0.
struct Point {
  double reference = 0;
  double bound = 0;
  double value = 0;
};

struct Judgement {
  Allowed allowed;
  bool passed = true;
  double used = 0;  ///< The error as a share of its bound.
};

/// Passes what `allowed` contains, for a rule that has no measure of the error.
Judgement judge_by(const Allowed& allowed, double value);

Outcome check_each(std::string rule, const Tensors& tensors, const std::function<Judgement(const Point&)>& judge);

/// For the rules that give each float element a tolerance.
Outcome check_tolerances(std::string rule, const Tensors& tensors, const FloatFormat& format,
                         const std::function<Tolerance(const Point&)>& tolerance_at);

}  // namespace sfpusim::tosa
