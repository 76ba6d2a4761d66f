// From a Case to a checked Result.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "verify/case.hpp"
#include "verify/metrics.hpp"

namespace sfpusim {

/// A Case with its files read, its inputs drawn and its op resolved.
struct Prepared {
  Case resolved;  ///< With the defaults filled in: dtype, cores, and each input's spec, shape and dtype.
  Op op;
  std::vector<Array> inputs;          ///< As the golden sees them: rounded to their dtypes only with `round_inputs`.
  std::optional<Array> golden;        ///< None for a random op, or a bare kernel that was given none.
  std::vector<std::string> warnings;  ///< What its files leave in doubt.
  std::vector<Array> given;           ///< The inputs as they were read or drawn.
};

inline constexpr int max_cores = 1 << 16;

/// Whether Case::golden is the path of a file, not an expression.
bool names_golden_file(const std::string& golden);

Prepared prepare(const Case& c, const Threads& host = {});

/// The same inputs and golden under other settings, for a remedy or a row of a comparison.
/// `changed` is a copy of `base.resolved` with its settings, dtypes or cores altered.
Prepared prepare_again(const Prepared& base, const Case& changed);

/// What a case's golden is as a function of the operands; none if it is a file or there is none.
std::optional<Meaning> golden_meaning(const Case& c, const Op& op);

/// The op's operands. A bare kernel has one for each input, or else as many as its golden names.
OpSignature signature_of(const Case& c);

/// With `raw`, unsigned elements are the bits of the dtype. `spec` names the array in an error.
Array from_raw_bits(const Array& array, DType dtype, const std::string& spec);

/// Cores and layout. The layout is flat where that provably changes nothing.
RunOptions run_options(const Prepared& prepared, const Threads& host = {});

std::vector<Tensor> upload_inputs(const Prepared& prepared, const RunOptions& options);

/// The inputs as the device gets them.
std::vector<Array> rounded_inputs(const Prepared& prepared, const Threads& host = {});

/// The ops that no kernel computed. With any, the result says nothing of a card: it is not judged.
std::vector<std::string> stand_ins(const std::vector<Provenance>& provenance);

struct CheckResult {
  std::string name;  ///< "pcc", "max-ulp" or "tosa".
  bool passed = true;
  double value = 0;  ///< For "tosa", the share of the bound that was used.
  double limit = 0;
  std::string message;
};

struct Verdict {
  bool passed = true;
  std::optional<Metrics> metrics;  ///< None without a golden.
  std::vector<CheckResult> checks;
  std::vector<std::string> warnings;  ///< Where a check can mislead.
};

/// Holds any array of the result's shape against the case's golden and checks.
Verdict judge(const Prepared& prepared, const Array& output, const Threads& host = {});

/// The same for values that no Case made, and so without TOSA's bound.
Verdict judge_values(const Array& golden, const Array& output, DType dtype, const Checks& checks);

struct Cost {
  double cycles_per_tile = 0;  ///< Summed over the launches.
  size_t sfpu_instructions = 0;
  size_t launches = 0;
  size_t tiles = 0;
  double seconds = 0;  ///< On the device, for the whole tensor, without dispatch or data movement.
};

Cost cost(const Graph& graph, int cores, bool raw = false);

/// Those of all launches, with their sites. One that recurs is listed once.
std::vector<Diagnostic> diagnostics(const Graph& graph);

struct Result {
  Case resolved;
  std::string name;
  std::vector<Provenance> provenance;
  Array output;  ///< With `raw`, uint16 or uint32 bits.
  DType output_dtype = DType::bfloat16;
  Verdict verdict;
  Cost cost;
  std::vector<Diagnostic> diagnostics;
};

Result run(const Prepared& prepared, const Threads& host = {}, const NodeObserver& observer = {});
Result run(const Case& c, const Threads& host = {});

}  // namespace sfpusim
