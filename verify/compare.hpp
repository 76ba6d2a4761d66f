// One case over lists of ops, chips and settings. docs/compare.md describes it.
#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "verify/compare_lists.hpp"
#include "verify/explain/explain.hpp"
#include "verify/profile.hpp"
#include "verify/rng/rng.hpp"

namespace sfpusim {

/// An empty list stands for the case's own value, but for the chips it stands for all three.
struct CompareAxes {
  std::vector<OpSource> ops;
  std::vector<CompareList> lists;
  std::vector<Arch> archs;
  std::vector<Release> releases;
  std::vector<DType> dtypes;
  std::vector<Fidelity> fidelities;
  std::map<Arch, int> cores;  ///< Of the chips that were named by a board. The case's own number wins.
};

/// Adds a chip, or a board. Two boards of one chip are refused, since their rows could not be told apart.
void add_chip(CompareAxes& axes, std::string_view chip_or_board);

/// Kernels with their own calls or macros are rivals for one job, and share its plots. This makes a list of the ops.
void make_rivals(CompareAxes& axes);

struct CompareRow {
  struct Choice {
    std::string list;
    std::string value;
    bool sets_problem = false;
  };

  Case asked;
  size_t op = 0;            ///< Rows of one op are together, and share this number.
  std::string label;        ///< The op as it was named; a file without its folder, unless another op has the same name.
  std::string unavailable;  ///< Why this combination cannot run. If it is set, nothing below is.
  Explanation explanation;  ///< With no remedies.
  ErrorProfile profile;
  std::vector<SweepPoint> specials;  ///< Empty for an op or a dtype that cannot be swept.
  /// The norm of the errors over that of the golden. A result that is wrongly NaN or infinite counts as zero.
  double relative_error = 0;
  std::vector<RngTest> randomness;    ///< Of an op that says what it draws.
  std::vector<std::string> warnings;  ///< What its files leave in doubt.
  std::vector<Choice> choices;        ///< One from each of CompareAxes::lists.
  size_t problem = 0;                 ///< Rows with one op, inputs and golden are together, and share this number.
};

/// Two rows of one problem, or of two ops that have the same inputs and golden.
struct ComparePair {
  size_t first = 0;
  size_t second = 0;
  size_t differing = 0;  ///< Elements of the result. Two NaNs are the same; -0 and 0 are not.
  /// The site, in each row's graph, of the first step whose values differ. Empty if no element of the result does.
  std::string first_site;
  std::string second_site;
};

struct Comparison {
  std::vector<CompareRow> rows;
  std::vector<ComparePair> pairs;
};

/// A combination that cannot run is a row that says so. It is an error only if the op itself is at fault: if none of
/// its combinations runs, and not merely for want of support.
Comparison compare(const Case& base, const CompareAxes& axes, const Threads& host = {});

}  // namespace sfpusim
