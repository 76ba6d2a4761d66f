#include "verify/explain/explain.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "io/generate.hpp"
#include "io/tensor_file.hpp"
#include "kernels/language/ttnn/op.hpp"
#include "verify/explain/figures.hpp"
#include "verify/explain/parts.hpp"

namespace sfpusim {
namespace {

/// One listed value stands for a whole result, as in a report that says "all zeros".
WrittenTensor read_card(const std::string& spec, const TensorType& type, Warnings& warnings) {
  if (!spec.starts_with("values:")) return read_as_written(spec, type.dtype, &warnings);
  const Array listed = InputGenerator(0).generate(spec, std::nullopt, {}, type.dtype);
  return {listed.size() == 1 ? listed.reshaped({}).broadcast_to(type.shape) : listed};
}

/// Read before anything runs, so that a wrong file is refused at once.
std::optional<WrittenTensor> card_output(const Prepared& prepared, const ExplainOptions& options, Warnings& warnings) {
  if (!options.device_data && options.device_output.empty()) return std::nullopt;
  const TensorType& type = type_of(prepared.op.graph, prepared.op.graph.output);
  const auto [values, text] =
      options.device_data ? WrittenTensor{*options.device_data} : read_card(options.device_output, type, warnings);
  const std::string label = options.device_output.empty() ? "the device output" : options.device_output;
  if (values.size() != element_count(type.shape)) {
    fail(ErrorKind::input, "{} has {} (shape {}), but the result has {} (shape {})", label,
         counted(values.size(), "element"), to_string(values.shape()), element_count(type.shape),
         to_string(type.shape));
  }
  const Array shaped = values.reshaped(type.shape);
  const bool may_be_bits = prepared.resolved.settings.raw || !is_integer(type.dtype);
  return WrittenTensor{may_be_bits ? from_raw_bits(shaped, type.dtype, label) : shaped, text};
}

/// An op of ttnn's is one step here, so no experiment tells what inside it loses the accuracy. The rungs below it stay
/// if they hold most of the loss.
void drop_rungs_on_card(Explanation& explanation) {
  std::vector<Rung>& rungs = explanation.rungs;
  const auto inside =
      std::ranges::find_if(rungs, [](const Rung& rung) { return rung.kind != CauseKind::formula && !rung.op.empty(); });
  if (inside == rungs.end()) return;
  double share = 0;
  for (const Rung& rung : std::span(inside, rungs.end())) share += rung.share;
  rungs.erase(share > 0.5 ? rungs.begin() : inside, rungs.end());
  explanation.notes.push_back(fmt::format(
      "{} of the loss arises inside ttnn's op, and is not split into causes here. `sfpusim explain OP --release ttnn` "
      "looks inside, if it is given no --golden, --device-output or --tosa.",
      percent(std::clamp(share, 0.0, 1.0))));
}

}  // namespace

Array explainer::output_values(const Result& result) {
  return result.resolved.settings.raw ? from_raw_bits(result.output, result.output_dtype, result.name) : result.output;
}

Explanation explain(const Prepared& prepared, const ExplainOptions& options, const Threads& host) {
  Warnings doubts;
  const std::optional<WrittenTensor> card = card_output(prepared, options, doubts);
  Explanation explanation{.result = run(prepared, host)};
  for (std::string& doubt : doubts) explanation.result.verdict.warnings.push_back(std::move(doubt));
  if (prepared.op.random) {
    explanation.notes.emplace_back(
        "A random op has no golden, so there is no loss to explain. `sfpusim rng` tests its "
        "range, distribution and independence.");
  } else if (!prepared.golden) {
    explanation.notes.emplace_back(
        "There is no golden, so there is no loss to explain. Say what the op should compute "
        "with --golden, or with a `means` line.");
  }
  if (prepared.golden && prepared.golden->size() > 0) {
    explainer::climb(prepared, explanation, host);
    if (ran_on_card(explanation.result.provenance)) drop_rungs_on_card(explanation);
    explanation.causes = explainer::group_causes(explanation.rungs);
    for (std::string& note : explainer::pcc_notes(prepared, explanation.result, host)) {
      explanation.notes.push_back(std::move(note));
    }
  }
  if (options.remedies && !explanation.causes.empty()) explainer::try_remedies(prepared, explanation, host);
  if (card) explanation.device = explainer::compare_device(prepared, explanation.result, *card, host);
  return explanation;
}

Explanation explain(const Case& c, const ExplainOptions& options, const Threads& host) {
  return explain(prepare(c, host), options, host);
}

}  // namespace sfpusim
