#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "report/diagnostic_lines.hpp"
#include "report/run_report.hpp"
#include "report/sweep/report.hpp"
#include "report/sweep/tables.hpp"
#include "report/text.hpp"

namespace sfpusim {
namespace {

std::string figures_line(const Sweep& sweep, const Tally& total) {
  std::string line = total.scored() == 0
                         ? "No input has a ULP error"
                         : fmt::format("Max ULP: {}, mean ULP: {}, correctly rounded: {}", short_number(total.max_ulp),
                                       short_number(total.mean_ulp()), percentage(total.correctly_rounded_fraction()));
  if (const auto failure = sweep_failure(sweep)) return fmt::format("{}   FAIL ({})\n", line, *failure);
  if (!stand_ins(sweep.subject.provenance).empty()) return line + "   not judged\n";
  if (const auto limit = sweep.subject.ulp_limit) return fmt::format("{}   PASS (within {} ULP)\n", line, *limit);
  return line + '\n';
}

void add_tally(Json& json, const Tally& tally) {
  json["inputs"] = tally.inputs();
  json["scored"] = tally.scored();
  json["max_ulp"] = json_number(tally.max_ulp);
  json["mean_ulp"] = json_number(tally.mean_ulp());
  json["correctly_rounded_fraction"] = json_number(tally.correctly_rounded_fraction());
  for (size_t i = 0; i < outcome_names.size(); ++i) json["outcomes"][std::string(outcome_names[i])] = tally.outcomes[i];
}

Json subject_json(const SweepSubject& subject) {
  Json json{{"op", subject.name},
            {"arch", name(subject.arch)},
            {"dtype", name(subject.operands[0].dtype)},
            {"output_dtype", name(subject.output_dtype)},
            {"golden", subject.golden},
            {"params", Json::object()}};
  for (const auto& [key, value] : subject.params) json["params"][key] = json_number(value);
  for (const auto& [operand, dtype, range] : subject.operands) {
    json["operands"].push_back(
        {{"name", operand},
         {"dtype", name(dtype)},
         {"range", range ? Json::array({json_number(range->low), json_number(range->high)}) : Json()}});
  }
  return json;
}

}  // namespace

std::string sweep_text(const Sweep& sweep) {
  constexpr size_t most_binade_rows = 16;
  constexpr size_t indent = 2;
  const SweepSubject& subject = sweep.subject;
  const Tally total = sweep.tally.total();
  const std::string unjudged = unjudged_text(subject.provenance);
  std::string text =
      (unjudged.empty() ? "" : hanging("", unjudged, 0)) + sweep_headline(sweep) + '\n' + figures_line(sweep, total);
  if (const double largest = max_ulp_with_zeroed(sweep); largest > total.max_ulp) {
    text += fmt::format("With the results that are wrongly 0: {} ULP\n", short_number(largest, 3));
  }
  text += hanging("", "Swept " + sweep_scope(subject) + ".", 0);

  const std::vector<std::string> faults = sweep_faults(sweep);
  if (!faults.empty()) text += "\nWrong without a ULP error\n";
  for (const std::string& fault : faults) text += hanging("", fault, indent);
  text += titled_table("Outcomes", outcome_table(total));
  if (const std::string groups = group_maxima_text(sweep.tally); !groups.empty()) text += hanging("", groups, indent);
  if (total.max_ulp > 0) text += titled_table("Worst inputs", worst_table(sweep.tally.worst, subject));
  text += titled_table("Error by binade", binade_table(sweep, most_binade_rows));
  text += titled_table("Special values: " + special_summary(sweep), special_table(sweep));
  text += '\n' + origin_text(subject.arch, subject.provenance);
  for (const std::string& line : diagnostic_lines(subject.diagnostics)) text += line + '\n';
  return text;
}

Json sweep_json(const Sweep& sweep) {
  const SweepSubject& subject = sweep.subject;
  const SweepTally& tally = sweep.tally;
  const auto points = [&](const std::vector<SweepPoint>& list) {
    return points_json(list, operand_dtypes(subject), subject.output_dtype);
  };
  Json json = subject_json(subject);
  json["shard"] = sweep.shard.count > 1 ? Json(to_string(sweep.shard)) : Json();
  json["ulp_limit"] = subject.ulp_limit ? json_number(*subject.ulp_limit) : Json();
  json["passed"] = !sweep_failure(sweep);
  json["judged"] = stand_ins(subject.provenance).empty();
  add_tally(json, tally.total());
  json["max_ulp_with_zeroed"] = json_number(max_ulp_with_zeroed(sweep));
  json["worst"] = points(tally.worst);
  std::vector<SweepPoint> faults;
  faults.reserve(tally.faults.size());
  for (const auto& [outcome, point] : tally.faults) faults.push_back(point);
  json["faults"] = points(faults);
  json["specials"] = points(sweep.specials);
  json["histogram"] = histogram_json(tally.histogram);
  json["group_maxima"] = nullptr;
  if (tally.group_maxima.scored() > 0) {
    add_tally(json["group_maxima"], tally.group_maxima);
    json["group_maxima"]["worst"] = points(tally.worst_groups);
  }
  json["binades"] = Json::array();
  for (const Binade& binade : binades(tally)) {
    json["binades"].push_back({{"sign", binade.negative ? -1 : 1}, {"exponent", binade.exponent}});
    add_tally(json["binades"].back(), binade.tally);
  }
  json["cycles_per_tile"] = json_number(subject.cycles_per_tile);
  json["versions"] = versions_json(subject.provenance);
  json["standing"] = chip(subject.arch).standing;
  json["diagnostics"] = diagnostics_json(subject.diagnostics);
  return json;
}

}  // namespace sfpusim
