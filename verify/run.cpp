#include "verify/run.hpp"

#include <algorithm>
#include <cmath>

#include "kernels/language/catalog.hpp"
#include "kernels/language/ttnn/op.hpp"

namespace sfpusim {
namespace {

/// The words as unsigned integers of the dtype's width.
Array raw_bits(const Array& values, DType dtype) {
  Words words(values.words().begin(), values.words().end());
  if (is_32_bit(dtype)) return {values.shape(), Element::uint32, std::move(words)};
  for (uint32_t& word : words) word = is_integer(dtype) ? word & 0xffff : word >> 16;
  return {values.shape(), Element::uint16, std::move(words)};
}

/// As the card counted it in the run just made, and so with each launch's start and its traffic to DRAM.
Cost cost_on_card(const Op& op, int cores) {
  const auto [cycles, launches] = last_card_count(op);
  size_t tiles = tile_count(type_of(op.graph, op.graph.output).shape, Layout::tiled);
  for (const TensorType& input : op.graph.inputs) tiles = std::max(tiles, tile_count(input.shape, Layout::tiled));
  const double of_busiest_core = std::max(1.0, std::ceil(static_cast<double>(tiles) / cores));
  return {.cycles_per_tile = cycles / of_busiest_core,
          .launches = launches,
          .tiles = tiles,
          .seconds = cycles / (chip(op.graph.arch).clock_ghz * 1e9)};
}

}  // namespace

RunOptions run_options(const Prepared& prepared, const Threads& host) {
  const bool flat = prepared.resolved.settings.raw || pointwise(prepared.op.graph);
  return {prepared.resolved.cores, flat ? Layout::flat : Layout::tiled, host};
}

std::vector<Tensor> upload_inputs(const Prepared& prepared, const RunOptions& options) {
  std::vector<Tensor> tensors;
  for (size_t i = 0; i < prepared.inputs.size(); ++i) {
    tensors.push_back(
        upload(prepared.inputs[i], prepared.op.graph.inputs[i].dtype, options.layout, prepared.op.pad, options.host));
  }
  return tensors;
}

std::vector<Array> rounded_inputs(const Prepared& prepared, const Threads& host) {
  std::vector<Array> inputs;
  for (const Tensor& tensor : upload_inputs(prepared, run_options(prepared, host))) {
    inputs.push_back(download(tensor, host));
  }
  return inputs;
}

std::vector<std::string> stand_ins(const std::vector<Provenance>& provenance) {
  std::vector<std::string> ops;
  for (const Provenance& entry : provenance) {
    if (entry.note.starts_with(stand_in_note) && std::ranges::count(ops, entry.op) == 0) ops.push_back(entry.op);
  }
  return ops;
}

Cost cost(const Graph& graph, int cores, bool raw) {
  const Layout layout = raw ? Layout::flat : Layout::tiled;
  Cost total;
  for (const Node& node : graph.nodes) {
    const Timing each = timing(node);
    if (each.cycles_per_tile == 0) continue;
    const auto* procedure = std::get_if<std::shared_ptr<const Procedure>>(&node.action);
    const bool by_input = procedure != nullptr && !node.inputs.empty();
    const size_t tiles = tile_count(by_input ? type_of(graph, node.inputs[0]).shape : node.type.shape, layout);
    const int used = procedure != nullptr ? (*procedure)->cores_used(cores) : cores;
    total.cycles_per_tile += each.cycles_per_tile;
    total.sfpu_instructions += each.sfpu_instructions;
    total.launches += 1;
    total.tiles = std::max(total.tiles, tiles);
    total.seconds += total_cycles(each, tiles, used) / (chip(graph.arch).clock_ghz * 1e9);
  }
  return total;
}

std::vector<Diagnostic> diagnostics(const Graph& graph) {
  std::vector<Diagnostic> all;
  for (const Node& node : graph.nodes) {
    const auto* executable = std::get_if<Executable>(&node.action);
    if (executable == nullptr) continue;
    for (const Diagnostic& found : executable->diagnostics()) {
      const auto same = [&](const Diagnostic& d) {
        return d.file == found.file && d.line == found.line && d.message == found.message;
      };
      if (std::none_of(all.begin(), all.end(), same)) all.emplace_back(found).site = node.site;
    }
  }
  return all;
}

Result run(const Prepared& prepared, const Threads& host, const NodeObserver& observer) {
  const Graph& graph = prepared.op.graph;
  const bool raw = prepared.resolved.settings.raw;
  const RunOptions options = run_options(prepared, host);
  Result result{.resolved = prepared.resolved,
                .name = prepared.op.name,
                .provenance = prepared.op.provenance,
                .output_dtype = type_of(graph, graph.output).dtype,
                .cost = cost(graph, options.cores, raw),
                .diagnostics = diagnostics(graph)};
  result.output = download(run_graph(graph, upload_inputs(prepared, options), options, observer), host);
  if (ran_on_card(result.provenance)) result.cost = cost_on_card(prepared.op, options.cores);
  result.verdict = judge(prepared, result.output, host);
  std::vector<std::string>& warnings = result.verdict.warnings;
  warnings.insert(warnings.begin(), prepared.warnings.begin(), prepared.warnings.end());
  if (raw) result.output = raw_bits(result.output, result.output_dtype);
  return result;
}

Result run(const Case& c, const Threads& host) { return run(prepare(c, host), host); }

}  // namespace sfpusim
