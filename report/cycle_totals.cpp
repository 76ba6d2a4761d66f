#include "report/cycle_totals.hpp"

#include <fmt/core.h>

#include <filesystem>
#include <nlohmann/json.hpp>
#include <numeric>

#include "base/names.hpp"
#include "inspect/totals.hpp"
#include "report/text.hpp"

namespace sfpusim {
namespace {

uint32_t sum_of_kinds(const KindTotals& kinds) { return std::accumulate(kinds.begin(), kinds.end(), 0U); }

Json kinds_json(const KindTotals& kinds) {
  Json json = Json::object();
  for (size_t i = 0; i < kinds.size(); ++i) json[std::string(cycle_kinds[i])] = kinds[i];
  return json;
}

}  // namespace

std::string totals_text(const KernelCycles& kernel) {
  const KernelTotals totals = totals_of(kernel);
  std::vector<std::vector<std::string>> rows{{"line", "cycles"}};
  for (size_t i = 0; i < cycle_kinds.size(); ++i) {
    if (totals.all[i] > 0) rows[0].emplace_back(cycle_kinds[i]);
  }
  const auto add = [&](const std::string& label, const KindTotals& kinds) {
    rows.push_back({label, with_commas(sum_of_kinds(kinds))});
    for (size_t i = 0; i < kinds.size(); ++i) {
      if (totals.all[i] > 0) rows.back().push_back(kinds[i] > 0 ? with_commas(kinds[i]) : "");
    }
  };
  for (const auto& [place, kinds] : totals.lines) {
    const auto& [file, line] = place;
    if (line == 0) {
      add("unknown", kinds);
    } else {
      add(fmt::format("{}:{}", std::filesystem::path(kernel.program->files.at(file)).filename().string(), line), kinds);
    }
  }
  add("all", totals.all);

  std::vector<std::string> names;
  for (const int lreg : totals.free_registers) {
    names.push_back(lreg < 12 ? fmt::format("L{}", lreg) : fmt::format("L{} (vConstFloatPrgm{})", lreg, lreg - 12));
  }
  return fmt::format("\n{}  Free registers: {}\n", table_text(rows, "lrrrrrrrrr", 2),
                     names.empty() ? "none" : join(names));
}

Json totals_json(const KernelCycles& kernel) {
  const KernelTotals totals = totals_of(kernel);
  Json lines = Json::array();
  for (const auto& [place, kinds] : totals.lines) {
    const auto& [file, line] = place;
    lines.push_back({{"file", line == 0 ? Json() : Json(kernel.program->files.at(file))},
                     {"line", line},
                     {"cycles", sum_of_kinds(kinds)},
                     {"by_kind", kinds_json(kinds)}});
  }
  Json names = Json::array();
  for (const int lreg : totals.free_registers) names.push_back(fmt::format("L{}", lreg));
  return {{"by_kind", kinds_json(totals.all)}, {"by_line", std::move(lines)}, {"free_registers", std::move(names)}};
}

}  // namespace sfpusim
