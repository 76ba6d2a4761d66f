#include "report/rng_report.hpp"

#include <cmath>
#include <nlohmann/json.hpp>
#include <set>

#include "base/error.hpp"
#include "report/run_report.hpp"
#include "report/text.hpp"

namespace sfpusim {
namespace {

constexpr size_t most_printed_values = 24;

std::string tests_text(const RngResult& result) {
  std::vector<std::vector<std::string>> rows{{"Test", "Verdict", "p-value", "Measured"}};
  for (const RngTest& test : result.tests) {
    rows.push_back({test.name,
                    test.skipped  ? "skipped"
                    : test.passed ? "pass"
                                  : "FAIL",
                    p_value_text(test), test.message});
  }
  return table_text(rows, "llrl") + false_alarm_text(result) + "\n\n";
}

std::string causes_text(const RngResult& result) {
  std::set<std::string> said;
  std::string text;
  for (const RngTest& test : result.tests) {
    for (const RngCause& cause : test.causes) {
      // Fine and coarse shares usually fail for one reason.
      if (said.insert(cause.kind).second) text += hanging("  " + cause.kind, cause.message, 25);
    }
  }
  return text.empty() ? text : "Why\n" + text + "\n";
}

std::string counts_text(const RngResult& result) {
  if (result.samples == 0 || result.counts.empty() || result.counts.size() > most_printed_values) return {};
  const auto share_of = [&](double count) { return percent(count / static_cast<double>(result.samples), decimals(2)); };
  std::vector<std::vector<std::string>> rows{{"Value", "Count", "Share", "Expected"}};
  for (const ValueCount& entry : result.counts) {
    rows.push_back({sample_text(entry.value, result), with_commas(entry.count),
                    share_of(static_cast<double>(entry.count)),
                    entry.expected > 0 ? share_of(entry.expected) : "none"});
  }
  return table_text(rows, "rrrr") + "\n";
}

void add_tests(const RngResult& result, Json& json) {
  json["tests"] = Json::array();
  json["causes"] = Json::array();
  for (const RngTest& test : result.tests) {
    json["tests"].push_back({{"name", test.name},
                             {"passed", test.passed},
                             {"skipped", test.skipped},
                             {"p_value", test.p_value ? Json(*test.p_value) : Json()},
                             {"message", test.message}});
    for (const RngCause& cause : test.causes) {
      json["causes"].push_back({{"kind", cause.kind}, {"test", test.name}, {"message", cause.message}});
    }
  }
}

}  // namespace

std::string law_text(const RngResult& result) {
  if (result.law == Distribution::Kind::mask) return "Each element kept or zero, at random";
  return fmt::format("Uniform on [{}, {})", sample_text(result.low, result), sample_text(result.high, result));
}

std::string sample_text(double value, const RngResult& result) {
  const bool as_float = !is_integer(result.run.output_dtype) && std::abs(value) < 0x1p128;
  return as_float ? fmt::format("{}", static_cast<float>(value)) : number_text(value);
}

std::string p_value_text(const RngTest& test) {
  if (!test.p_value) return {};
  return *test.p_value < 1e-300 ? "below 1e-300" : fmt::format("{:.2g}", *test.p_value);
}

std::string false_alarm_text(const RngResult& result) {
  return fmt::format("A test fails below {:.2g}, for a false-alarm rate of {:g} over all of them.", result.threshold,
                     result.false_alarm);
}

std::string rng_text(const RngResult& result) {
  return fmt::format("{}\n{}   {}\n\n", headline(result.run), law_text(result), result.passed ? "PASS" : "FAIL") +
         tests_text(result) + causes_text(result) + counts_text(result) + details_text(result.run);
}

Json rng_json(const RngResult& result) {
  const Json run = run_json(result.run);
  const bool uniform = result.law == Distribution::Kind::uniform;
  Json json;
  for (const char* key : {"op", "arch", "release", "standing", "dtype", "output_dtype", "shape"})
    json[key] = run.at(key);
  json.update({{"seed", result.run.resolved.settings.seed},
               {"law", uniform ? "uniform" : "mask"},
               {"low", uniform ? json_number(result.low) : Json()},
               {"high", uniform ? json_number(result.high) : Json()},
               {"passed", result.passed},
               {"samples", result.samples},
               {"out_of_range", result.out_of_range},
               {"false_alarm", result.false_alarm},
               {"threshold", result.threshold}});
  add_tests(result, json);
  json["counts"] = Json::array();
  for (const auto& [value, count, expected] : result.counts) {
    json["counts"].push_back({{"value", json_number(value)}, {"count", count}, {"expected", expected}});
  }
  json["histogram"] = Json::array();
  for (const auto& [low, high, count, expected] : result.histogram) {
    json["histogram"].push_back({{"low", low}, {"high", high}, {"count", count}, {"expected", expected}});
  }
  for (const char* key : {"cycles_per_tile", "cores", "diagnostics", "versions"}) json[key] = run.at(key);
  return json;
}

}  // namespace sfpusim
