// Running the case again with one thing changed.
#include <algorithm>
#include <numeric>
#include <tuple>

#include "base/error.hpp"
#include "verify/explain/changes.hpp"
#include "verify/explain/parts.hpp"
#include "verify/explain/values.hpp"

namespace sfpusim::explainer {
namespace {

/// A cause below this share suggests no remedy of its own.
constexpr double notable_share = 0.05;
constexpr size_t most_rounded_ops = 3;

bool is_notable(const Explanation& explanation, CauseKind kind) {
  return std::ranges::any_of(explanation.causes,
                             [&](const Cause& cause) { return cause.kind == kind && cause.share >= notable_share; });
}

bool is_narrower(DType dtype, DType than) { return !is_integer(dtype) && fraction_bits(dtype) < fraction_bits(than); }

/// Narrowest first.
std::vector<Change> wider_dtypes(const Prepared& prepared, DType output) {
  std::vector<Change> changes;
  const Case& own = prepared.resolved;
  if (own.settings.raw) return changes;
  const std::vector<TensorType>& inputs = prepared.op.graph.inputs;
  for (const DType dtype : {DType::bfloat8_b, DType::bfloat16, DType::float32}) {
    if (std::ranges::any_of(inputs, [&](const TensorType& input) { return is_narrower(input.dtype, dtype); })) {
      changes.push_back({fmt::format("--dtype {}", name(dtype)), [dtype](Case& c) {
                           if (!is_integer(c.dtype.value_or(dtype))) c.dtype = dtype;
                           for (Input& input : c.inputs) {
                             if (!input.dtype || !is_integer(*input.dtype)) input.dtype = dtype;
                           }
                         }});
    }
    const bool output_matters = own.settings.output_dtype || (is_block_float(output) && dtype == DType::bfloat16);
    if (output_matters && is_narrower(output, dtype)) {
      changes.push_back(
          {fmt::format("--output-dtype {}", name(dtype)), [dtype](Case& c) { c.settings.output_dtype = dtype; }});
    }
  }
  return changes;
}

Change without_after() {
  return {"without --after", [](Case& c) { c.settings.after.clear(); }};
}

/// Those that a user can make without writing a kernel.
std::vector<Change> setting_changes(const Prepared& prepared, const Explanation& explanation) {
  // Each phase rounds, so fewer can be nearer.
  const bool try_lower = is_notable(explanation, CauseKind::fpu_rounding);
  std::vector<Change> changes = other_fidelities(prepared, try_lower ? Fidelity::hifi2 : fidelity_in_use(prepared));
  for (const std::optional<Change>& change : {other_dest_width(prepared), other_approximate_mode(prepared)}) {
    if (change) changes.push_back(*change);
  }
  if (!prepared.resolved.settings.after.empty()) changes.push_back(without_after());
  for (const auto& more : {other_releases(prepared), wider_dtypes(prepared, explanation.result.output_dtype)}) {
    changes.insert(changes.end(), more.begin(), more.end());
  }
  return changes;
}

/// The most exact choice for each setting that has a better one than the present.
std::vector<Change> best_settings(const Prepared& prepared, DType output) {
  const OpSettings& settings = prepared.resolved.settings;
  std::vector<Change> changes = other_fidelities(prepared, Fidelity::hifi4);
  if (const auto width = other_dest_width(prepared); width && settings.fp32_dest != true) changes.push_back(*width);
  if (const auto mode = other_approximate_mode(prepared); mode && settings.approx) changes.push_back(*mode);
  if (!settings.after.empty()) changes.push_back(without_after());
  if (const auto releases = other_releases(prepared); !releases.empty()) changes.push_back(releases.back());
  const std::vector<Change> dtypes = wider_dtypes(prepared, output);
  for (const char* option : {"--dtype", "--output-dtype"}) {
    const auto widest =
        std::find_if(dtypes.rbegin(), dtypes.rend(), [&](auto& c) { return c.text.starts_with(option); });
    if (widest != dtypes.rend()) changes.push_back(*widest);
  }
  return changes;
}

/// The ops of the leading rungs, each as a stand-in. For a plain fault that would only say "fix it".
std::vector<Change> rounded_ops(const Prepared& prepared, const Explanation& explanation) {
  std::vector<std::string> ops;
  for (const Cause& cause : explanation.causes) {
    const std::string& op = explanation.rungs[cause.rungs[0]].op;
    const auto computes = [&](const NodeInfo& node) {
      return node.op == op && (node.role == NodeInfo::Role::launch || node.role == NodeInfo::Role::procedure);
    };
    const bool is_fault =
        cause.kind == CauseKind::formula || cause.kind == CauseKind::hazard || cause.kind == CauseKind::stale_state;
    if (is_fault || cause.share < notable_share) continue;
    if (std::ranges::none_of(prepared.op.nodes, computes)) continue;
    if (ops.size() < most_rounded_ops && std::ranges::find(ops, op) == ops.end()) ops.push_back(op);
  }
  std::vector<Change> changes;
  changes.reserve(ops.size());
  for (const std::string& op : ops) {
    changes.push_back({op + " correctly rounded", [op](Case& c) { c.settings.rounded.push_back(op); }});
  }
  return changes;
}

Prepared interlocked(Prepared prepared) {
  for (Node& node : prepared.op.graph.nodes) {
    if (const auto* executable = std::get_if<Executable>(&node.action)) {
      node.action = Executable(executable->launch(), {.interlocked = true});
    }
  }
  return prepared;
}

/// The op gives bfloat16, and the host makes the block float.
std::optional<Result> converted_on_host(const Prepared& prepared, DType dtype, const Threads& host) {
  const Change wider{"", [](Case& c) { c.settings.output_dtype = DType::bfloat16; }};
  std::optional<Trial> trial = try_change(prepared, wider, host);
  if (!trial) return std::nullopt;
  trial->result.output = download(upload(trial->result.output, dtype, Layout::tiled, 0, host), host);
  trial->result.verdict = judge(prepared, trial->result.output, host);
  return std::move(trial->result);
}

class RemedyTrials {
 public:
  RemedyTrials(const Prepared& prepared, Explanation& explanation, const Threads& host)
      : prepared_(prepared), explanation_(explanation), host_(host), output_(output_values(explanation.result)) {}

  void add(const Change& change, bool has_cost) {
    if (const auto trial = try_change(prepared_, change, host_)) add(change.text, trial->result, has_cost);
  }

  void add(const std::string& text, const Result& result, bool has_cost) {
    if (!result.verdict.metrics) return;
    explanation_.remedies.push_back({text, result.verdict.passed, *result.verdict.metrics,
                                     has_cost ? std::optional(result.cost.cycles_per_tile) : std::nullopt,
                                     same_values(Values(output_values(result)), output_)});
  }

  [[nodiscard]] bool cured() const {
    return std::ranges::any_of(explanation_.remedies, [](const Remedy& remedy) {
      return remedy.passed && remedy.metrics.nonfinite_mismatches == 0;
    });
  }

  /// The pairs that pass; if there are none, all the changes together.
  void add_combinations(const std::vector<Change>& changes) {
    for (size_t i = 0; i < changes.size() && changes.size() > 2; ++i) {
      for (size_t j = i + 1; j < changes.size(); ++j) {
        const Change pair = both(changes[i], changes[j]);
        const std::optional<Trial> trial = try_change(prepared_, pair, host_);
        if (trial && trial->result.verdict.passed) add(pair.text, trial->result, true);
      }
    }
    if (changes.size() > 1 && !cured())
      add(std::accumulate(changes.begin() + 1, changes.end(), changes[0], both), true);
  }

 private:
  const Prepared& prepared_;
  Explanation& explanation_;
  const Threads& host_;
  Values output_;
};

/// Passing ones by cost, then the others by how near they come.
void rank(std::vector<Remedy>& remedies, Measure measure) {
  const auto key = [&](const Remedy& remedy) {
    const double loss = measure == Measure::pcc ? 1 - remedy.metrics.pcc : remedy.metrics.mean_relative_error;
    return std::tuple(!remedy.passed, remedy.passed ? remedy.cycles_per_tile.value_or(HUGE_VAL) : 0, loss);
  };
  std::ranges::stable_sort(remedies, {}, key);
}

}  // namespace

void try_remedies(const Prepared& prepared, Explanation& explanation, const Threads& host) {
  RemedyTrials trials(prepared, explanation, host);
  std::vector<Remedy>& remedies = explanation.remedies;
  const bool failed = !explanation.result.verdict.passed;
  for (const Change& change : setting_changes(prepared, explanation)) trials.add(change, true);
  if (failed && !trials.cured()) trials.add_combinations(best_settings(prepared, explanation.result.output_dtype));
  if (is_notable(explanation, CauseKind::hazard)) {
    trials.add("the missing NOPs added", run(interlocked(prepared), host), false);
  }
  if (failed && !prepared.resolved.round_inputs && is_notable(explanation, CauseKind::input_rounding)) {
    // It changes no bit of the result, so it is worth a row only if it changes the verdict.
    const Change rounding{"--round-inputs", [](Case& c) { c.round_inputs = true; }};
    const std::optional<Trial> trial = try_change(prepared, rounding, host);
    if (trial && trial->result.verdict.passed) trials.add(rounding.text, trial->result, true);
  }
  const DType output = explanation.result.output_dtype;
  if (output == DType::bfloat4_b && is_notable(explanation, CauseKind::pack_rounding)) {
    if (const std::optional<Result> result = converted_on_host(prepared, output, host)) {
      trials.add("converting to bfloat4_b on the host", *result, true);
    }
  }
  for (const Change& change : rounded_ops(prepared, explanation)) trials.add(change, false);
  rank(remedies, explanation.measure);
  if (failed && !remedies.empty() && remedies[0].passed) explanation.cheapest = 0;
}

}  // namespace sfpusim::explainer
