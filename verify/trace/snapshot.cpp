#include "verify/trace/snapshot.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <limits>

#include "base/digest.hpp"
#include "base/names.hpp"
#include "kernels/language/resolve/sources.hpp"
#include "kernels/sfpi/version.hpp"

namespace sfpusim::trace {
namespace {

constexpr size_t samples_of_a_step = 16;
constexpr size_t samples_of_the_output = 64;

std::string sample_text(const Array& array, size_t index) {
  if (array.element() != Element::float32 && array.element() != Element::bfloat16) {
    return fmt::format("{}", array[index]);
  }
  const uint32_t word = array.words()[index];
  return is_nan_bits(word) ? fmt::format("nan({:#x})", word) : fmt::format("{}", float_of(word));
}

Fingerprint fingerprint(std::string site, std::string_view dtype, const Array& array, size_t samples) {
  Fingerprint result{std::move(site), std::string(dtype), array.shape(), digest_of(array)};
  const size_t count = std::min(samples, array.size());
  for (size_t n = 0; n < count; ++n) result.samples.push_back(sample_text(array, sample_index(n, count, array.size())));
  return result;
}

std::vector<Figure> figures(const Metrics& metrics) {
  return {{"pcc", metrics.pcc},
          {"max_atol", metrics.max_atol},
          {"max_rtol", metrics.max_rtol},
          {"max_ulp", metrics.max_ulp},
          {"nonfinite_mismatches", static_cast<double>(metrics.nonfinite_mismatches)}};
}

}  // namespace

bool Fingerprint::same_values(const Fingerprint& other) const {
  return digest == other.digest && shape == other.shape && dtype == other.dtype && samples == other.samples;
}

// One sample lies in each of `count` equal parts, at a place that varies, so that they do not all fall in one lane.
size_t sample_index(size_t n, size_t count, size_t size) {
  const size_t first = n * size / count;
  return first + n * 40503 % std::max<size_t>((n + 1) * size / count - first, 1);
}

double Snapshot::metric(std::string_view name) const {
  const auto found = std::ranges::find(metrics, name, &Figure::name);
  return found == metrics.end() ? std::numeric_limits<double>::quiet_NaN() : found->value;
}

std::string digest_of(const Array& array) {
  return digest(array.element() == Element::float64 ? std::as_bytes(array.doubles()) : std::as_bytes(array.words()));
}

void note_kernels(Snapshot& snapshot, const Case& c, const Op& op, const std::vector<Diagnostic>& diagnostics) {
  for (const Diagnostic& diagnostic : diagnostics) snapshot.diagnostics.emplace_back(name(diagnostic.kind));
  std::ranges::sort(snapshot.diagnostics);
  for (const Provenance& entry : op.provenance) {
    if (!entry.release.empty()) snapshot.kernels[entry.op] = entry.release;
  }
  const auto source = std::ranges::find(op.files, language::FileKind::sfpi, language::kind_by_extension);
  if (source == op.files.end() || !c.op.files.empty()) return;
  // A source goes to the first of these that can compile it.
  std::vector<std::string> versions;
  for (const sfpi::Toolchain& toolchain :
       sfpi::find_toolchains(c.op.sfpi.tt_metal, std::filesystem::absolute(*source))) {
    const std::string version = sfpi::compiler_version(toolchain);
    if (std::ranges::count(versions, version) == 0) versions.push_back(version);
  }
  snapshot.tools["compiler"] = join(versions, " or ");
}

ObservedRun observe(const Prepared& prepared, const Threads& host) {
  Snapshot snapshot;
  for (size_t i = 0; i < prepared.inputs.size(); ++i) {
    snapshot.inputs.push_back(fingerprint(fmt::format("input {}", i + 1), name(prepared.op.graph.inputs[i].dtype),
                                          prepared.inputs[i], samples_of_a_step));
  }
  Result result = run(prepared, host, [&](size_t index, std::span<const Tensor* const>, const Tensor& tensor) {
    const Node& node = prepared.op.graph.nodes[index];
    snapshot.launches.push_back(fingerprint(node.site, name(tensor.dtype), download(tensor, host), samples_of_a_step));
    snapshot.launches.back().cycles_per_tile = timing(node).cycles_per_tile;
  });
  snapshot.output = fingerprint("output", name(result.output_dtype), result.output, samples_of_the_output);
  snapshot.passed = result.verdict.passed;
  if (result.verdict.metrics) snapshot.metrics = figures(*result.verdict.metrics);
  snapshot.cycles_per_tile = result.cost.cycles_per_tile;
  note_kernels(snapshot, prepared.resolved, prepared.op, result.diagnostics);
  return {std::move(result), std::move(snapshot)};
}

}  // namespace sfpusim::trace
