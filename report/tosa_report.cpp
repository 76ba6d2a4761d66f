#include "report/tosa_report.hpp"

#include <fmt/core.h>

#include <cmath>
#include <nlohmann/json.hpp>

#include "report/text.hpp"

namespace sfpusim {

std::string tosa_text(const tosa::FileVerdict& verdict) {
  const tosa::Outcome& outcome = verdict.outcome;
  std::string text = fmt::format("{}: {}, {}, {}\n", verdict.tensor, verdict.data_type,
                                 counted(element_count(outcome.shape), "element"), outcome.rule);
  const bool measured = outcome.bound_used > 0 && std::isfinite(outcome.bound_used);
  const std::string used =
      measured ? fmt::format(" ({} of the bound)", percent(outcome.bound_used, significant(4))) : "";
  if (outcome.passed) {
    text += fmt::format("PASS{}\n", used);
  } else if (outcome.failures.empty()) {
    text += fmt::format("FAIL: {}\n", outcome.message);
  } else {
    text += fmt::format("FAIL in {}{}\n", counted(outcome.failed_elements, "element"), used);
  }
  for (const tosa::Failure& failure : outcome.failures) text += "  " + to_string(failure, outcome.shape) + "\n";
  if (outcome.failed_elements > outcome.failures.size()) {
    text += fmt::format("  and {} more\n", with_commas(outcome.failed_elements - outcome.failures.size()));
  }
  for (const std::string& warning : outcome.warnings) text += hanging("Warning:", warning, 9);
  return text;
}

Json tosa_json(const tosa::FileVerdict& verdict) {
  const tosa::Outcome& outcome = verdict.outcome;
  Json failures = Json::array();
  for (const tosa::Failure& failure : outcome.failures) {
    const bool has_interval = failure.allowed.low <= failure.allowed.high;
    failures.push_back({{"index", failure.index},
                        {"value", json_number(failure.value)},
                        {"reference", json_number(failure.reference)},
                        {"low", has_interval ? json_number(failure.allowed.low) : Json()},
                        {"high", has_interval ? json_number(failure.allowed.high) : Json()}});
  }
  return {{"passed", outcome.passed},
          {"tensor", verdict.tensor},
          {"mode", verdict.mode},
          {"data_type", verdict.data_type},
          {"rule", outcome.rule},
          {"elements", element_count(outcome.shape)},
          {"bound_used", json_number(outcome.bound_used)},
          {"failed_elements", outcome.failed_elements},
          {"failures", std::move(failures)},
          {"message", outcome.message},
          {"warnings", outcome.warnings}};
}

}  // namespace sfpusim
