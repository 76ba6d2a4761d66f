// Why a result differs from its golden, and what would help. docs/explain.md describes the method.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "verify/explain/cause_kind.hpp"
#include "verify/run.hpp"

namespace sfpusim {

/// What the rungs share out: 1 - PCC, or the mean relative error.
enum class Measure : uint8_t { pcc, relative_error };

constexpr std::string_view name(Measure measure) { return measure == Measure::pcc ? "pcc" : "relative-error"; }

/// The values of one operand at which a rung acts.
struct InputRange {
  struct Interval {
    double low = 0;  ///< Both ends are NaN for the operand's NaNs.
    double high = 0;
  };

  std::string operand;
  std::vector<Interval> intervals;
  double share_of_elements = 1;
  double share_of_effect = 1;
  std::string text;  ///< "x >= 0.6445"; empty if it acts everywhere.
};

/// The element of the result that a rung moves furthest.
struct WorkedElement {
  size_t index = 0;            ///< Row-major.
  std::vector<double> inputs;  ///< The op's operands there, before rounding. Empty past a reduction.
  double golden = 0;
  double before = 0;  ///< The result on the rung below.
  double after = 0;
};

/// A later step that makes much of the worked element's small error.
struct Magnification {
  std::string site;
  double factor = 1;  ///< Of the relative error.
};

/// One departure from exact arithmetic, with all earlier ones in place and all later steps exact.
struct Rung {
  CauseKind kind = CauseKind::formula;
  std::string site;
  std::string op;             ///< The op whose step it is; empty for an input.
  std::string kernel_source;  ///< "file:line", if one line of a kernel answers for it.
  double share = 0;           ///< Signed. Those of all rungs add up to 1.
  double pcc = 1;             ///< After this rung.
  double loss = 0;            ///< After this rung, in the explanation's measure.
  size_t elements = 0;        ///< How many of the result's it changed.
  std::optional<InputRange> range;
  WorkedElement example;
  std::optional<Magnification> magnification;
  std::optional<size_t> undoes;  ///< With a negative share, the earlier rung whose error it takes back.
  std::string reason;            ///< What the hardware or the graph does.
  std::string message;           ///< The reason, the range and the worked element.
};

/// Rungs that belong together: like ones, and those that cancel.
struct Cause {
  CauseKind kind = CauseKind::formula;
  std::string site;
  double share = 0;  ///< From 0 to 1.
  std::string message;
  std::vector<size_t> rungs;  ///< In Explanation::rungs. The first is the leading one, whose kind and site these are.
};

/// A second run with one thing changed.
struct Remedy {
  std::string change;  ///< "--release 2024-03", "log correctly rounded".
  bool passed = false;
  Metrics metrics;
  std::optional<double> cycles_per_tile;  ///< None for a change that no existing kernel makes.
  bool same_output = false;
};

/// A card's output compared with the simulation.
struct DeviceComparison {
  bool matches = false;
  bool printed = false;  ///< The file has rounded decimals, so only its digits were compared.
  size_t differences = 0;
  size_t first_difference = 0;
  double max_ulp = 0;           ///< Between the card and the simulation.
  Verdict verdict;              ///< Of the card's output against the golden.
  std::string matching_change;  ///< Options under which the simulation does match, if any were found.
  std::string pattern;          ///< If nothing matches: "unwritten", "reordered", "values", or a Pattern's name.
  std::string message;
};

struct Explanation {
  Result result;
  Measure measure = Measure::pcc;
  std::string measure_reason;  ///< Why it is not PCC, and over which elements.
  double loss = 0;
  std::vector<Rung> rungs;         ///< From the golden to the device; only those that change the result.
  std::vector<Cause> causes;       ///< Largest share first. Empty if there is no loss or no golden.
  std::vector<std::string> notes;  ///< Where PCC misleads, and what could not be explained.
  std::vector<Remedy> remedies;    ///< Those that pass first, cheapest first.
  std::optional<size_t> cheapest;  ///< In `remedies`: the cheapest that passes, if the result fails.
  std::optional<DeviceComparison> device;
};

struct ExplainOptions {
  bool remedies = true;
  std::string device_output;         ///< A file with a card's output. With `device_data`, only a label.
  std::optional<Array> device_data;  ///< The same, already in memory.
};

Explanation explain(const Prepared& prepared, const ExplainOptions& options = {}, const Threads& host = {});
Explanation explain(const Case& c, const ExplainOptions& options = {}, const Threads& host = {});

}  // namespace sfpusim
