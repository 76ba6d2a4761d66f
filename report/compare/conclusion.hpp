// What a comparison shows: which is more accurate and which is faster, by what ratio, and why.
#pragma once

#include <string>
#include <vector>

#include "report/compare/axes.hpp"

namespace sfpusim {

/// One value of the ranked axis, over the settings at which every value ran.
struct Contender {
  std::string name;
  CompareRows rows;    ///< Those at the same place in each contender differ only on the ranked axis.
  double error = 0;    ///< The relative error: a geometric mean over the rows. NaN if they were not checked.
  double seconds = 0;  ///< Likewise.
};

struct OpConclusion {
  std::string op;
  std::vector<Contender> contenders;
  std::string accuracy;  ///< Sentences. Each may be empty.
  std::string speed;
  std::string caveat;  ///< Different kernels, and contenders that were left out.
};

struct Conclusion {
  CompareAxis axis;  ///< The chip, or with one chip another axis that varies. Empty if nothing can be ranked.
  std::string summary;
  std::vector<OpConclusion> ops;
};

Conclusion conclude(const Comparison& comparison);

/// "1.4x", "120x"
std::string ratio_text(double ratio);

}  // namespace sfpusim
