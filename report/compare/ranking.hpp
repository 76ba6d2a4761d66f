// Ranking by error and by time, in words.
#pragma once

#include <string>
#include <vector>

#include "report/compare/axes.hpp"

namespace sfpusim {

struct Contender {
  std::string name;
  CompareRows rows;    ///< Those at the same place in each contender differ only on the ranked axis.
  double error = 0;    ///< Relative. NaN if it was not checked.
  double seconds = 0;  ///< 0 if it is not known.
};

/// Figures closer than this are called equal.
inline constexpr double tie_ratio = 1.05;

/// A result with this relative error has not one good bit.
inline constexpr double useless_error = 0.5;

/// Best first, and those in one group tie with its first. Empty if there is nothing to rank.
using Ranking = std::vector<std::vector<Contender>>;
Ranking ranked(std::vector<Contender> contenders, double Contender::*figure);

std::string names_of(const std::vector<Contender>& group);

/// A sentence that names the best, and how far each other is behind.
std::string accuracy_sentence(const Ranking& groups);
std::string speed_sentence(const Ranking& groups);

/// "1.4x", "120x"
std::string ratio_text(double ratio);

}  // namespace sfpusim
