// What a comparison shows: which is more accurate and which is faster, by what ratio, and why.
#pragma once

#include <string>
#include <vector>

#include "report/compare/ranking.hpp"

namespace sfpusim {

struct OpConclusion {
  std::string op;
  /// One for each value of the ranked axis. Its figures are means over the settings at which every value ran.
  std::vector<Contender> contenders;
  std::string accuracy;  ///< Sentences. Each may be empty.
  std::string speed;
  std::string caveat;  ///< Different kernels, and contenders that were left out.
};

struct Conclusion {
  CompareAxis axis;  ///< The chip, or with one chip another axis that varies. Empty if nothing can be ranked.
  std::vector<std::string> summary;  ///< A sentence on accuracy and one on speed, where they can be ranked.
  std::vector<OpConclusion> ops;
};

Conclusion conclude(const Comparison& comparison);

}  // namespace sfpusim
