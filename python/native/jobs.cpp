// Cases, and the small services on which sfpusim.ttnn and sfpusim.testing are built.
#include <nlohmann/json.hpp>

#include "arch/board.hpp"
#include "base/float_mode.hpp"
#include "kernels/language/catalog.hpp"
#include "python/native/bridge.hpp"
#include "verify/json.hpp"
#include "verify/run.hpp"

namespace sfpusim::python {
namespace {

/// `data` has the values of each input that is in memory.
void make_job(Job* place, const std::string& json, const std::vector<std::optional<Array>>& data,
              const std::optional<Array>& golden, const std::string& tt_metal, int threads) {
  const DefaultFloatMode mode;
  Case c = case_from_json(parse_json(json, "the case"));
  for (size_t i = 0; i < data.size(); ++i) c.inputs.at(i).data = data[i];
  c.golden_data = golden;
  c.op.sfpi.tt_metal = tt_metal;
  new (place) Job{std::move(c), threads};
}

std::vector<Array> inputs(const Job& job) {
  return released(job.threads, [&](const Threads& host) { return prepare(job.c, host).inputs; });
}

/// The result's shape and dtype, and the stand-ins that it needs, from the inputs' shapes and dtypes alone.
nb::tuple result_type(const Job& job) {
  std::vector<TensorType> operands;
  for (const Input& input : job.c.inputs) operands.push_back({input.shape.value(), input.dtype.value()});
  const Op op = released(1, [&](const Threads&) { return resolve_op(job.c.op, job.c.settings, operands); });
  std::vector<std::string> stand_ins;
  for (const NodeInfo& node : op.nodes) {
    if (node.role == NodeInfo::Role::stand_in) stand_ins.push_back(node.op);
  }
  const TensorType& type = type_of(op.graph, op.graph.output);
  return nb::make_tuple(type.shape, std::string(name(type.dtype)), stand_ins);
}

/// The result alone, with no golden.
Array simulate(const Job& job) {
  return released(job.threads, [&](const Threads& host) {
    Case unchecked = job.c;
    unchecked.golden_data = Array({}, Doubles{0});
    const Prepared prepared = prepare(unchecked, host);
    const RunOptions options = run_options(prepared, host);
    return download(run_graph(prepared.op.graph, upload_inputs(prepared, options), options), host);
  });
}

Array exact(const std::string& expression, const std::vector<std::string>& names, const std::vector<Array>& operands) {
  return released(0, [&](const Threads& host) {
    return evaluate(parse_golden(expression, {.operands = names}, {}), operands, host);
  });
}

Metrics metrics(const Array& golden, const Array& values, const std::string& dtype) {
  return released(0, [&](const Threads& host) { return measure(golden, values, parse_dtype(dtype), host); });
}

}  // namespace

void bind_jobs(nb::module_& module) {
  nb::class_<Job>(module, "Job")
      .def("__init__", make_job, nb::arg("json"), nb::arg("data"), nb::arg("golden").none(), nb::arg("tt_metal"),
           nb::arg("threads"))
      .def("inputs", inputs)
      .def("result_type", result_type)
      .def("simulate", simulate);
  nb::class_<Metrics>(module, "Metrics")
      .def_ro("pcc", &Metrics::pcc)
      .def_ro("pcc_degenerate", &Metrics::pcc_degenerate)
      .def_ro("max_ulp", &Metrics::max_ulp)
      .def_ro("nonfinite_mismatches", &Metrics::nonfinite_mismatches);
  // Python's own conversions to and from decimals follow the caller's rounding mode.
  module.def("in_default_float_mode", [](const nb::callable& function, nb::handle argument) {
    const DefaultFloatMode mode;
    return function(argument);
  });
  module.def("exact", exact);
  module.def("metrics", metrics);
  module.def("has_op",
             [](const std::string& op) { return find_function(op) != nullptr || !builtin_versions(op).empty(); });
  module.def(
      "check_device",
      [](const std::string& arch, const std::optional<std::string>& release) {
        return std::pair(std::string(name(parse_arch(arch))),
                         release ? std::optional(to_string(parse_release(*release))) : release);
      },
      nb::arg(), nb::arg().none());
  module.def("board_grid", [](const std::string& board) {
    const std::optional<ComputeGrid> grid = board_grid(board);
    return grid ? std::optional(std::pair(grid->columns, grid->rows)) : std::nullopt;
  });
  module.def("check_dtype", [](const std::string& dtype) { return std::string(name(parse_dtype(dtype))); });
  module.def("op_names", callable_names);
}

}  // namespace sfpusim::python
