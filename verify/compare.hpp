// One case over lists of ops, chips, releases, dtypes and fidelities. docs/compare.md describes it.
#pragma once

#include <string>
#include <vector>

#include "verify/run.hpp"

namespace sfpusim {

/// An empty list stands for the case's own value, but for the chips it stands for all three.
struct CompareAxes {
  std::vector<OpSource> ops;
  std::vector<Arch> archs;
  std::vector<Release> releases;
  std::vector<DType> dtypes;
  std::vector<Fidelity> fidelities;
};

struct CompareRow {
  Case asked;
  std::string unavailable;  ///< Why this combination cannot run. If it is set, nothing below is.
  Result result;
};

struct Comparison {
  std::vector<CompareRow> rows;
};

Comparison compare(const Case& base, const CompareAxes& axes, const Host& host = {});

}  // namespace sfpusim
