// sfpusim for C++ programs. docs/cpp.md describes it.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#define SFPUSIM_API __attribute__((visibility("default")))

namespace sfpusim {

struct Operand {
  std::string spec;           ///< A file, or a generator such as "uniform:0:1". Empty to use `values`.
  std::vector<float> values;  ///< Row-major.
  std::vector<size_t> shape;  ///< By default the request's, or for `values` one row.
};

/// Each field is the command's option of that name, and an empty one takes the same default.
struct Request {
  std::string op;  ///< A built-in name, an expression or a file.
  std::vector<Operand> inputs;
  std::map<std::string, double> params;
  std::string arch = "wormhole";
  std::string release;
  std::string dtype;
  std::string output_dtype;
  std::string fidelity;
  bool fp32_dest = false;
  bool approx = false;
  std::vector<size_t> shape;
  uint64_t seed = 0;
  std::string golden;
  std::optional<double> pcc;
  std::optional<double> max_ulp;
  bool tosa = false;
  std::string init;  ///< For SFPI source.
  std::string call;
  int cores = 0;
  int threads = 0;
};

/// One reason why a result differs from its golden.
struct Finding {
  std::string kind;
  std::string site;
  double share = 0;
  std::string message;
};

struct Report {
  bool passed = false;
  double pcc = 0;  ///< This and the next three are NaN if there is no golden.
  double max_atol = 0;
  double max_rtol = 0;
  double max_ulp = 0;
  size_t nonfinite_mismatches = 0;
  double cycles_per_tile = 0;
  std::vector<size_t> shape;
  std::vector<double> output;   ///< Row-major. A double holds every dtype's values exactly.
  std::vector<Finding> causes;  ///< From `explain`, largest first.
  std::string text;             ///< What the command prints.
  std::string json;             ///< What the command prints with --json.
};

/// These may be called from several threads at once. Bad input throws std::runtime_error; a failed check does not.
SFPUSIM_API Report run(const Request& request);
SFPUSIM_API Report explain(const Request& request);

}  // namespace sfpusim
