#include <nlohmann/json.hpp>

#include "report/explain_report.hpp"
#include "report/run_report.hpp"

namespace sfpusim {
namespace {

Json range_json(const std::optional<InputRange>& range) {
  if (!range) return nullptr;
  Json intervals = Json::array();
  for (const auto& [low, high] : range->intervals)
    intervals.push_back(Json::array({json_number(low), json_number(high)}));
  return {{"operand", range->operand},
          {"intervals", intervals},
          {"share_of_elements", json_number(range->share_of_elements)},
          {"share_of_effect", json_number(range->share_of_effect)}};
}

Json example_json(const WorkedElement& element) {
  Json inputs = Json::array();
  for (const double input : element.inputs) inputs.push_back(json_number(input));
  return {{"index", element.index},
          {"inputs", inputs},
          {"golden", json_number(element.golden)},
          {"before", json_number(element.before)},
          {"after", json_number(element.after)}};
}

Json magnification_json(const std::optional<Magnification>& magnification) {
  if (!magnification) return nullptr;
  return {{"site", magnification->site}, {"factor", json_number(magnification->factor)}};
}

Json text_or_null(const std::string& text) { return text.empty() ? Json() : Json(text); }

Json rung_json(const Rung& rung) {
  return {{"kind", name(rung.kind)},          {"site", rung.site},
          {"share", json_number(rung.share)}, {"pcc", json_number(rung.pcc)},
          {"loss", json_number(rung.loss)},   {"elements", rung.elements},
          {"message", rung.message},          {"kernel_source", text_or_null(rung.kernel_source)}};
}

Json cause_json(const Cause& cause, const Rung& leader) {
  return {{"kind", name(cause.kind)},
          {"site", cause.site},
          {"kernel_source", text_or_null(leader.kernel_source)},
          {"share", json_number(cause.share)},
          {"message", cause.message},
          {"range", range_json(leader.range)},
          {"example", example_json(leader.example)},
          {"magnification", magnification_json(leader.magnification)},
          {"rungs", cause.rungs}};
}

Json remedy_json(const Remedy& remedy) {
  return {{"change", remedy.change},
          {"pcc", json_number(remedy.metrics.pcc)},
          {"passed", remedy.passed},
          {"max_ulp", json_number(remedy.metrics.max_ulp)},
          {"nonfinite_mismatches", remedy.metrics.nonfinite_mismatches},
          {"cycles_per_tile", remedy.cycles_per_tile ? json_number(*remedy.cycles_per_tile) : Json()},
          {"same_output", remedy.same_output}};
}

Json device_json(const DeviceComparison& device) {
  const std::optional<Metrics>& metrics = device.verdict.metrics;
  return {{"message", device.message},
          {"printed", device.printed},
          {"differences", device.differences},
          {"first_difference", device.matches ? Json() : Json(device.first_difference)},
          {"max_ulp", json_number(device.max_ulp)},
          {"matching_change", text_or_null(device.matching_change)},
          {"pattern", text_or_null(device.pattern)},
          {"pcc", metrics ? json_number(metrics->pcc) : Json()},
          {"passed", device.verdict.passed}};
}

}  // namespace

Json explain_json(const Explanation& explanation) {
  Json json = run_json(explanation.result);
  json["measure"] = name(explanation.measure);
  json["measure_reason"] = text_or_null(explanation.measure_reason);
  json["loss"] = json_number(explanation.loss);
  for (const char* key : {"causes", "rungs", "remedies"}) json[key] = Json::array();
  for (const Cause& cause : explanation.causes) {
    json["causes"].push_back(cause_json(cause, explanation.rungs[cause.rungs[0]]));
  }
  for (const Rung& rung : explanation.rungs) json["rungs"].push_back(rung_json(rung));
  for (const Remedy& remedy : explanation.remedies) json["remedies"].push_back(remedy_json(remedy));
  json["cheapest_remedy"] = explanation.cheapest ? Json(explanation.remedies[*explanation.cheapest].change) : Json();
  json["notes"] = explanation.notes;
  if (explanation.device) {
    json["device_matches"] = explanation.device->matches;
    json["device"] = device_json(*explanation.device);
  }
  return json;
}

}  // namespace sfpusim
