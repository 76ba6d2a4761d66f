#include "report/inspect_report.hpp"

#include <fmt/core.h>

#include <cmath>
#include <nlohmann/json.hpp>

#include "report/run_report.hpp"
#include "report/text.hpp"
#include "verify/explain/figures.hpp"

namespace sfpusim {
namespace {

using Rows = std::vector<std::vector<std::string>>;

std::string bits_text(uint32_t word) { return fmt::format("0x{:08x}", word); }

/// Ten digits hold any 32-bit integer, and nine any float32.
std::string value_text(double value) { return explainer::figure(value, value == std::trunc(value) ? 10 : 9); }

std::string error_text(double exact, const DeviceElement& element) {
  if (nonfinite_mismatch(exact, element.value, element.dtype)) return "non-finite mismatch";
  if (!std::isfinite(exact) || !std::isfinite(element.value) || exact == element.value) return {};
  return explainer::figure(ulp_error(exact, element.value, element.dtype), 3) + " ULP off";
}

std::string source_text(const Observation& observation) {
  if (observation.file.empty()) return {};
  return fmt::format("{}:{}", observation.file.substr(observation.file.rfind('/') + 1), observation.line);
}

std::vector<std::string> observation_row(const Observation& observation) {
  const bool wrote = !observation.target.empty();
  return {observation.action,
          observation.target,
          wrote ? bits_text(observation.word) : "",
          wrote ? value_text(observation.value) : "",
          observation.enabled ? "" : "lane off",
          source_text(observation)};
}

std::vector<std::string> element_row(const std::string& label, const DeviceElement& element) {
  return {label, std::string(name(element.dtype)), bits_text(element.word), value_text(element.value)};
}

std::string step_text(const InspectedStep& step) {
  Rows rows;
  for (const DeviceElement& operand : step.operands) rows.push_back(element_row("from " + operand.name, operand));
  for (const Observation& observation : step.observations) rows.push_back(observation_row(observation));
  rows.push_back(element_row("result", step.result));
  if (step.exact) rows.push_back({"exact", "", "", value_text(*step.exact), "", error_text(*step.exact, step.result)});
  for (auto& row : rows) row.resize(6);
  const std::string& what = step.description.empty() ? step.call : step.description;
  return fmt::format("\n{}{}\n{}", step.site, what.empty() || what == step.site ? "" : ": " + what,
                     table_text(rows, {}, 2));
}

Json element_json(const DeviceElement& element) {
  return {{"name", element.name},
          {"dtype", name(element.dtype)},
          {"bits", bits_text(element.word)},
          {"value", json_number(element.value)}};
}

Json observation_json(const Observation& observation) {
  Json json{{"action", observation.action}, {"enabled", observation.enabled}};
  if (!observation.target.empty()) {
    json["target"] = observation.target;
    json["bits"] = bits_text(observation.word);
    json["value"] = json_number(observation.value);
  }
  if (!observation.file.empty()) {
    json["file"] = observation.file;
    json["line"] = observation.line;
  }
  return json;
}

Json step_json(const InspectedStep& step) {
  Json json{{"site", step.site},
            {"call", step.call},
            {"index", step.index},
            {"operands", Json::array()},
            {"actions", Json::array()},
            {"result", element_json(step.result)},
            {"exact", step.exact ? json_number(*step.exact) : Json()}};
  for (const DeviceElement& operand : step.operands) json["operands"].push_back(element_json(operand));
  for (const Observation& observation : step.observations) json["actions"].push_back(observation_json(observation));
  return json;
}

}  // namespace

std::string inspect_text(const Inspection& inspection) {
  const std::string position = inspection.position.size() > 1 ? " [" + to_string(inspection.position) + "]" : "";
  std::string text = fmt::format("{}\nElement {}{}: tile {}, face {}, core {}\n", headline(inspection.result),
                                 inspection.index, position, inspection.tile, inspection.face, inspection.core);
  for (const std::string& warning : inspection.result.verdict.warnings) text += hanging("Warning", warning, 9);
  Rows rows;
  for (const auto& [uploaded, given] : inspection.inputs) {
    rows.push_back(element_row(uploaded.name, uploaded));
    const bool rounded = given != uploaded.value && !std::isnan(given);
    rows.back().push_back(rounded ? "rounded from " + value_text(given) : "");
  }
  text += table_text(rows, {}, 2);
  for (const InspectedStep& step : inspection.steps) text += step_text(step);
  text += fmt::format("\nOutput {} ({})", value_text(inspection.output.value), bits_text(inspection.output.word));
  if (!inspection.golden) return text + "\n";
  const std::string error = error_text(*inspection.golden, inspection.output);
  return text + fmt::format(", golden {}{}\n", value_text(*inspection.golden), error.empty() ? "" : ": " + error);
}

Json inspect_json(const Inspection& inspection) {
  Json json = run_json(inspection.result);
  json["index"] = inspection.index;
  json["position"] = inspection.position;
  json["tile"] = inspection.tile;
  json["face"] = inspection.face;
  json["core"] = inspection.core;
  json["operands"] = Json::array();
  for (const auto& [uploaded, given] : inspection.inputs) {
    json["operands"].push_back(element_json(uploaded));
    json["operands"].back()["given"] = json_number(given);
  }
  json["steps"] = Json::array();
  for (const InspectedStep& step : inspection.steps) json["steps"].push_back(step_json(step));
  json["result"] = element_json(inspection.output);
  json["golden"] = inspection.golden ? json_number(*inspection.golden) : Json();
  return json;
}

}  // namespace sfpusim
