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

}  // namespace

extern "C" [[gnu::visibility("default")]] const char* sfpusim_program_judge(const double* golden, const double* values,
                                                                            size_t count, const char* dtype, double pcc,
                                                                            double max_ulp) {
  return answer([&] {
    const auto array = [&](const double* first) { return Array({count}, Doubles(first, first + count)); };
    const Checks checks{limit_unless_nan(pcc), limit_unless_nan(max_ulp)};
    return verdict_json(judge_values(array(golden), array(values), parse_dtype(dtype), checks));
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
