#include "bench/report.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>

#include "base/simd.hpp"
#include "report/text.hpp"
#include "verify/json.hpp"

namespace sfpusim::bench {
namespace {

using Row = std::vector<std::string>;

bool agrees(const Rates& rates) { return !rates.ttsim || rates.ttsim->differences == 0; }

size_t compared(const std::vector<Rates>& kernels) {
  return std::ranges::count_if(kernels, [](const Rates& rates) { return rates.ttsim.has_value(); });
}

std::optional<double> geometric_mean_ratio(const std::vector<Rates>& kernels) {
  if (compared(kernels) == 0) return std::nullopt;
  double sum = 0;
  for (const Rates& rates : kernels) sum += rates.ttsim ? std::log(rates.ttsim->ratio) : 0;
  return std::exp(sum / static_cast<double>(compared(kernels)));
}

/// Of a rate to that of ttsim on the log kernel.
std::optional<double> ratio_of(double rate, const Figures& figures) {
  return figures.log.ttsim ? std::optional(rate / figures.log.ttsim->rate) : std::nullopt;
}

std::optional<double> sweep_ratio(const Figures& figures) {
  const auto sweep = std::ranges::find(figures.commands, sweep_name, &CommandTime::name);
  return sweep == figures.commands.end() ? std::nullopt : ratio_of(sweep->elements / sweep->seconds, figures);
}

std::string millions(double rate) { return fmt::format("{:.1f}", rate / 1e6); }

Row row_of(const Rates& rates) {
  Row row{rates.kernel, with_commas(rates.sfpu_instructions), millions(rates.rate)};
  if (!rates.ttsim) return row;
  const auto& [rate, ratio, differences] = *rates.ttsim;
  row.insert(row.end(), {millions(rate), fmt::format("{:.1f}", ratio),
                         differences == 0 ? "equal" : fmt::format("{} DIFFER", with_commas(differences))});
  return row;
}

std::string commands_text(const std::vector<CommandTime>& commands) {
  std::vector<Row> rows{{"Command", "Time", "CPU time", "ns an element", "MB"}};
  for (const CommandTime& job : commands) {
    rows.push_back({job.name, duration_text(job.seconds), duration_text(job.cpu_seconds),
                    job.elements > 0 ? fmt::format("{:.1f}", job.seconds / job.elements * 1e9) : "",
                    fmt::format("{:.0f}", job.megabytes)});
  }
  return table_text(rows, "lrrrr");
}

Json or_null(std::optional<double> value) { return value ? json_number(*value) : Json(); }

Json json_of(const Rates& rates) {
  const auto& peer = rates.ttsim;
  return {{"kernel", rates.kernel},
          {"sfpu_insns_per_tile", rates.sfpu_instructions},
          {"elements_per_second", json_number(rates.rate)},
          {"ttsim_elements_per_second", peer ? json_number(peer->rate) : Json()},
          {"ratio_one_thread", peer ? json_number(peer->ratio) : Json()},
          {"outputs_agree", peer ? Json(agrees(rates)) : Json()}};
}

}  // namespace

bool outputs_agree(const Figures& figures) {
  return agrees(figures.log) && std::ranges::all_of(figures.kernels, agrees);
}

std::string figures_text(const Figures& figures) {
  std::vector<Row> rows{{"Kernel", "Instructions", "sfpusim"}, row_of(figures.log)};
  if (figures.log.ttsim) rows[0].insert(rows[0].end(), {"ttsim", "Ratio", "Outputs"});
  for (const Rates& rates : figures.kernels) rows.push_back(row_of(rates));
  std::string text = fmt::format("Millions of elements a second on one thread: {}, {}, {} fp32 inputs\n\n{}\n",
                                 name(figures.arch), simd_target(), figures.inputs, table_text(rows, "lrrrrl"));

  if (const auto mean = geometric_mean_ratio(figures.kernels)) {
    text += fmt::format("Geometric mean of the ratios of {}, {} aside: {:.1f}\n",
                        counted(compared(figures.kernels), "kernel"), figures.log.kernel, *mean);
  }
  text += fmt::format("{} on {}: {} million elements a second", figures.log.kernel,
                      counted(figures.scaling.threads, "thread"), millions(figures.scaling.rate));
  if (const auto ratio = ratio_of(figures.scaling.rate, figures)) text += fmt::format(", {:.1f} times ttsim", *ratio);
  text += fmt::format("\nTwo threads give {:.2f} times one\n", figures.scaling.two_threads_gain);
  if (!figures.commands.empty()) text += "\n" + commands_text(figures.commands);
  if (const auto ratio = sweep_ratio(figures)) {
    text += fmt::format("\nThe sweep handles {:.1f} times as many inputs a second as ttsim's bare kernel\n", *ratio);
  }
  if (!figures.commands.empty()) {
    const auto cost = [&](std::string_view name) {
      return std::ranges::find(figures.commands, name, &CommandTime::name)->cpu_seconds;
    };
    text += fmt::format("A run on 10 M elements takes {:.2f} times the CPU time of a sweep of as many\n",
                        cost(long_run_name) / cost(short_sweep_name));
  }
  return text;
}

std::string figures_json(const Figures& figures) {
  Json json{{"arch", name(figures.arch)}, {"simd", simd_target()}, {"inputs", figures.inputs}};
  json.update(json_of(figures.log));
  if (figures.log.ttsim) json["outputs_agree"] = outputs_agree(figures);
  json.update(Json{{"threads", figures.scaling.threads},
                   {"elements_per_second_all_threads", json_number(figures.scaling.rate)},
                   {"ratio_all_threads", or_null(ratio_of(figures.scaling.rate, figures))},
                   {"two_threads_gain", json_number(figures.scaling.two_threads_gain)},
                   {"ratio_geometric_mean", or_null(geometric_mean_ratio(figures.kernels))},
                   {"ratio_sweep", or_null(sweep_ratio(figures))},
                   {"kernels", Json::array()},
                   {"commands", Json::array()}});
  for (const Rates& rates : figures.kernels) json["kernels"].push_back(json_of(rates));
  for (const CommandTime& job : figures.commands) {
    json["commands"].push_back({{"name", job.name},
                                {"command", job.command},
                                {"elements", job.elements},
                                {"seconds", job.seconds},
                                {"cpu_seconds", job.cpu_seconds},
                                {"megabytes", job.megabytes}});
  }
  return json_text(json);
}

}  // namespace sfpusim::bench
