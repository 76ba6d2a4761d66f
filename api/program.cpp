// sfpusim's measures and reports for python/sfpusim/program/native.py, which runs in any version of Python. This is no
// public interface. Each function gives {"value": ...} or {"error": text}, which lasts until the thread's next call.
#include <cmath>
#include <nlohmann/json.hpp>

#include "base/float_mode.hpp"
#include "base/names.hpp"
#include "base/simd.hpp"
#include "report/program/diff.hpp"
#include "report/program/report.hpp"
#include "report/run_report.hpp"
#include "verify/explain/departure.hpp"
#include "verify/explain/loss.hpp"
#include "verify/explain/shares.hpp"

namespace {

using namespace sfpusim;

const char* answer(const std::function<Json()>& work) {
  thread_local std::string text;
  const DefaultFloatMode mode;
  try {
    simd_target();
    text = json_text({{"value", work()}});
  } catch (const std::exception& error) {
    text = json_text({{"error", error.what()}});
  }
  return text.c_str();
}

std::optional<double> limit_unless_nan(double limit) { return std::isnan(limit) ? std::nullopt : std::optional(limit); }

Array array_at(const double* first, size_t count) { return {{count}, Doubles(first, first + count)}; }

}  // namespace

extern "C" [[gnu::visibility("default")]] const char* sfpusim_program_judge(const double* golden, const double* values,
                                                                            size_t count, const char* dtype, double pcc,
                                                                            double max_ulp) {
  return answer([&] {
    const Checks checks{limit_unless_nan(pcc), limit_unless_nan(max_ulp)};
    return verdict_json(judge_values(array_at(golden, count), array_at(values, count), parse_dtype(dtype), checks));
  });
}

extern "C" [[gnu::visibility("default")]] const char* sfpusim_program_render(const char* document, const char* form) {
  return answer([&] {
    const Json parsed = parse_json(document, "the program's report");
    return Json(parse_name<std::string (*)(const Json&)>(form, "form", "",
                                                         {{"text", program::text},
                                                          {"html", program::page},
                                                          {"diff-text", program::diff_text},
                                                          {"diff-markdown", program::diff_markdown},
                                                          {"diff-junit", program::diff_junit}})(parsed));
  });
}

extern "C" [[gnu::visibility("default")]] const char* sfpusim_program_relative_errors(const double* golden,
                                                                                      const double* values,
                                                                                      size_t count, double* errors) {
  return answer([&] {
    for (size_t i = 0; i < count; ++i) errors[i] = explainer::relative_error(golden[i], values[i], DType::float32);
    return Json();
  });
}

/// `rows` has the values before a stage, those after it, and then each operand's. Each element's class goes into
/// `classes`: 0 unchanged, 1 special, 2 out of range, 3 ordinary.
extern "C" [[gnu::visibility("default")]] const char* sfpusim_program_sort(const double* rows, size_t operands,
                                                                           size_t count, double* classes) {
  return answer([&] {
    const auto row = [&](size_t number) { return explainer::Values(array_at(rows + number * count, count)); };
    explainer::Departure change{.place = explainer::RoundingSite::stage, .before = row(0), .after = row(1)};
    for (size_t i = 0; i < operands; ++i) change.operands.push_back(row(2 + i));
    for (size_t i = 0; i < count; ++i) classes[i] = static_cast<int>(sort_element(change, i));
    return Json();
  });
}

/// From a list of [share, likeness] to a list of causes, each a list of rungs.
extern "C" [[gnu::visibility("default")]] const char* sfpusim_program_gather(const char* rungs) {
  return answer([&] {
    std::vector<explainer::RungShare> shares;
    for (const Json& rung : parse_json(rungs, "the rungs")) {
      shares.push_back({rung.at(0).get<double>(), rung.at(1).get<size_t>(), std::nullopt});
    }
    Json causes = Json::array();
    for (const explainer::RungGroup& group : explainer::gather_rungs(shares)) causes.push_back(group.rungs);
    return causes;
  });
}
