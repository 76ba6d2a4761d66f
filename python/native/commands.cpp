// The commands. Each gives a Report.
#include <algorithm>
#include <cstring>
#include <map>
#include <memory>
#include <nlohmann/json.hpp>

#include "cli/app.hpp"
#include "kernels/sfpi/python.hpp"
#include "python/native/bridge.hpp"
#include "report/compare/report.hpp"
#include "report/cycles_report.hpp"
#include "report/explain_page.hpp"
#include "report/explain_report.hpp"
#include "report/html/page.hpp"
#include "report/inspect_report.hpp"
#include "report/rng_report.hpp"
#include "report/run_report.hpp"
#include "report/sweep/fit.hpp"
#include "report/sweep/report.hpp"
#include "report/sweep/side_by_side.hpp"
#include "report/tosa_report.hpp"
#include "report/trace_report.hpp"
#include "verify/sweep/plan.hpp"

namespace sfpusim::python {
namespace {

using Names = std::vector<std::string>;
using Kernels = std::vector<std::pair<Job, std::string>>;
using Ranges = std::vector<std::pair<double, double>>;

struct Report {
  std::string text;
  std::string json;
  Array output;
  std::map<std::string, std::function<std::string()>> formats;  ///< Made on demand.
};

/// Its page is its text, unless the caller has a better one.
Report report_of(const std::string& text, const Json& json, Array output = {}) {
  const auto page = [text] { return html::page("sfpusim", {}, html::element("pre", text)); };
  return {text, json_text(json), std::move(output), {{"html", page}}};
}

template <class Subject>
std::function<std::string()> later(std::shared_ptr<const Subject> subject, std::string (*render)(const Subject&)) {
  return [subject = std::move(subject), render] { return render(*subject); };
}

nb::str render(const Report& report, const std::string& format) {
  return to_str(released(0, [&](const Threads&) { return report.formats.at(format)(); }));
}

Report run_job(const Job& job) {
  return released(job.threads, [&](const Threads& host) {
    const Result result = run(job.c, host);
    return report_of(run_text(result), run_json(result), result.output);
  });
}

Report explain_job(const Job& job, bool remedies, const std::string& device_file, const std::optional<Array>& device) {
  return released(job.threads, [&](const Threads& host) {
    const auto prepared = std::make_shared<const Prepared>(prepare(job.c, host));
    const auto found = std::make_shared<const Explanation>(explain(*prepared, {remedies, device_file, device}, host));
    Report report = report_of(explain_text(*found), explain_json(*found), found->result.output);
    report.formats["html"] = [prepared, found] { return explain_html(*prepared, *found); };
    return report;
  });
}

/// Each job gives only its op, which the label names.
std::vector<OpSource> labelled_ops(const Kernels& kernels) {
  std::vector<OpSource> ops;
  for (const auto& [job, label] : kernels) ops.emplace_back(job.c.op).label = label;
  return ops;
}

Report compare_job(const Job& job, const Kernels& ops, const Names& archs, const Names& releases, const Names& dtypes,
                   const Names& fidelities, const Names& shapes,
                   const std::vector<std::pair<std::string, Names>>& params, const std::vector<uint64_t>& seeds,
                   const Names& dst_bits) {
  CompareAxes axes{.lists = {shape_list(shapes)}};
  for (const auto& [param, values] : params) axes.lists.push_back(param_list(param, values));
  axes.lists.insert(axes.lists.end(), {seed_list(seeds), dst_list(dst_bits)});
  axes.ops = labelled_ops(ops);
  if (std::ranges::any_of(axes.ops, [](const OpSource& op) { return !op.label.empty(); })) make_rivals(axes);
  for (const std::string& arch : archs) add_chip(axes, arch);
  for (const std::string& release : releases) axes.releases.push_back(parse_release(release));
  for (const std::string& dtype : dtypes) axes.dtypes.push_back(parse_dtype(dtype));
  for (const std::string& fidelity : fidelities) axes.fidelities.push_back(parse_fidelity(fidelity));
  return released(job.threads, [&](const Threads& host) {
    const auto table = std::make_shared<const Comparison>(compare(job.c, axes, host));
    Report report = report_of(compare_text(*table), compare_json(*table));
    report.formats = {{"html", later(table, compare_html)},
                      {"markdown", later(table, compare_markdown)},
                      {"csv", later(table, compare_csv)}};
    return report;
  });
}

Report sweep_report(Sweep result) {
  const auto shared = std::make_shared<const Sweep>(std::move(result));
  Report report = report_of(sweep_text(*shared), sweep_json(*shared));
  report.formats["html"] = later(shared, sweep_html);
  return report;
}

std::vector<SweepRange> sweep_ranges(const Ranges& ranges) {
  std::vector<SweepRange> result;
  for (const auto& [low, high] : ranges) result.push_back({low, high});
  return result;
}

/// `function` takes the doubles of each operand as bytes, and gives as many. It outlives the call that it is for.
std::optional<GoldenFunction> golden_function(const std::string& name, nb::handle function) {
  if (function.is_none()) return std::nullopt;
  return GoldenFunction{name, [function](std::span<const double* const> operands, double* out, size_t count) {
                          const nb::gil_scoped_acquire lock;
                          nb::list arguments;
                          for (const double* operand : operands)
                            arguments.append(nb::bytes(reinterpret_cast<const char*>(operand), count * sizeof(double)));
                          const auto result = nb::cast<nb::bytes>(function(arguments));
                          std::memcpy(out, result.c_str(), std::min(result.size(), count * sizeof(double)));
                        }};
}

Report sweep_here(const Job& job, const Ranges& ranges, const std::string& name, nb::handle function) {
  const std::optional<GoldenFunction> golden = golden_function(name, function);
  return released(job.threads, [&](const Threads& host) {
    return sweep_report(sweep(plan_sweep(job.c, sweep_ranges(ranges), golden), {}, host));
  });
}

Report sweep_kernels(const Job& job, const Kernels& ops, const Job& weights, const Ranges& ranges,
                     const std::string& name, nb::handle function) {
  const std::optional<GoldenFunction> golden = golden_function(name, function);
  return released(job.threads, [&](const Threads& host) {
    const auto kernels = std::make_shared<const std::vector<SweptKernel>>(
        side_by_side(job.c, labelled_ops(ops), sweep_ranges(ranges), weights.c.inputs, golden, host));
    Report report = report_of(side_by_side_text(*kernels), side_by_side_json(*kernels));
    report.formats["html"] = later(kernels, side_by_side_html);
    return report;
  });
}

Report fit_job(const Job& job, const Ranges& ranges, std::optional<double> slack, const std::string& name,
               nb::handle function) {
  FitOptions options{.slack = slack, .golden = golden_function(name, function)};
  for (const SweepRange& range : sweep_ranges(ranges)) options.range = range;
  return released(job.threads, [&](const Threads& host) {
    const Fit found = fit(job.c, options, host);
    return report_of(fit_text(found), fit_json(found));
  });
}

Report cycles_job(const Job& job) {
  return released(job.threads, [&](const Threads& host) {
    const Cycles cycles = count_cycles(job.c, host);
    return report_of(cycles_text(cycles), cycles_json(cycles));
  });
}

Report inspect_job(const Job& job, const Shape& where) {
  return released(job.threads, [&](const Threads& host) {
    const Inspection found = inspect(job.c, where, host);
    return report_of(inspect_text(found), inspect_json(found));
  });
}

void set_package(const nb::bytes& interpreter, const nb::bytes& folder) {
  sfpi::python_package() = {{interpreter.c_str(), interpreter.size()}, {folder.c_str(), folder.size()}};
}

std::string portable_sweep(const Job& job, const Ranges& ranges) {
  return released(1, [&](const Threads&) { return sweep_job(job.c, sweep_ranges(ranges)); });
}

std::string sweep_part(const std::string& job, uint32_t index, uint32_t count, int threads) {
  return released(threads, [&](const Threads& host) { return part_text(run_sweep_job(job, {index, count}, host)); });
}

Report merge(const Names& texts) {
  std::vector<PartFile> parts;
  for (const std::string& text : texts) parts.push_back({"shard " + std::to_string(parts.size()), text});
  return released(1, [&](const Threads&) { return sweep_report(merge_parts(parts)); });
}

Report verify(const std::string& config, const std::string& reference, const std::string& implementation,
              const std::string& bounds, const std::string& tensor) {
  return released(1, [&](const Threads&) {
    const tosa::FileVerdict verdict = tosa::verify_files({config, reference, implementation, bounds, tensor});
    return report_of(tosa_text(verdict), tosa_json(verdict));
  });
}

Report rng_job(const Job& job, std::optional<double> low, std::optional<double> high,
               std::optional<double> false_alarm) {
  RngOptions options{low, high};
  options.false_alarm = false_alarm.value_or(options.false_alarm);
  return released(job.threads, [&](const Threads& host) {
    const auto result = std::make_shared<const RngResult>(test_rng(job.c, options, host));
    Report report = report_of(rng_text(*result), rng_json(*result), result->run.output);
    report.formats["html"] = later(result, rng_html);
    return report;
  });
}

Report record_job(const Job& job, const std::string& path, const std::vector<std::pair<std::string, double>>& limits) {
  trace::Budget budget;
  for (const auto& [name, limit] : limits) budget.set(name, limit);
  return released(job.threads, [&](const Threads& host) {
    const trace::Recording recording = trace::record(job.c, path, budget, host);
    return report_of(recording_text(recording), recording_json(recording), recording.result.output);
  });
}

Report replay(const Names& paths, bool update, const std::optional<Job>& instead, const std::string& tt_metal,
              int threads) {
  trace::ReplayOptions options{update, tt_metal};
  if (instead) options.instead = instead->c;
  return released(threads, [&](const Threads& host) {
    const std::vector<trace::Replay> replays = trace::replay(paths, options, host);
    Report report = report_of(replay_text(replays), replay_json(replays));
    report.formats["junit"] = [replays] { return replay_junit(replays); };
    return report;
  });
}

int command(const std::vector<nb::bytes>& words) {
  Names plain;
  for (const nb::bytes& word : words) plain.emplace_back(word.c_str(), word.size());
  const nb::gil_scoped_release free;
  return cli::main(plain);
}

}  // namespace

void bind_commands(nb::module_& module) {
  nb::class_<Report>(module, "Report")
      .def_prop_ro("text", [](const Report& report) { return to_str(report.text); })
      .def_ro("json", &Report::json)
      .def_ro("output", &Report::output)
      .def("render", render);
  module.def("run", run_job);
  module.def("explain", explain_job, nb::arg(), nb::arg(), nb::arg(), nb::arg().none());
  module.def("compare", compare_job);
  module.def("sweep", sweep_here, nb::arg(), nb::arg(), nb::arg(), nb::arg().none());
  module.def("side_by_side", sweep_kernels, nb::arg(), nb::arg(), nb::arg(), nb::arg(), nb::arg(), nb::arg().none());
  module.def("fit", fit_job, nb::arg(), nb::arg(), nb::arg().none(), nb::arg(), nb::arg().none());
  module.def("cycles", cycles_job);
  module.def("inspect", inspect_job);
  module.def("set_package", set_package);
  module.def("portable_sweep", portable_sweep);
  module.def("sweep_part", sweep_part);
  module.def("merge", merge);
  module.def("verify", verify);
  module.def("rng", rng_job, nb::arg(), nb::arg().none(), nb::arg().none(), nb::arg().none());
  module.def("record", record_job);
  module.def("replay", replay, nb::arg(), nb::arg(), nb::arg().none(), nb::arg(), nb::arg());
  module.def("main", command);
}

}  // namespace sfpusim::python
