#include "report/explain_page.hpp"

#include <fmt/core.h>

#include "report/explain_report.hpp"
#include "report/html/accuracy.hpp"
#include "report/run_report.hpp"
#include "report/text.hpp"

namespace sfpusim {
namespace {

using namespace html;

Html headline_figures(const Result& result) {
  std::vector<std::pair<std::string, Html>> items;
  if (const auto& metrics = result.verdict.metrics) {
    items.insert(items.end(), {{"Verdict", stand_ins(result.provenance).empty() ? verdict(result.verdict.passed)
                                                                                : Html("not judged")},
                               {"PCC", pcc_text(metrics->pcc)},
                               {"Max ATOL", short_number(metrics->max_atol)},
                               {"Max ULP", short_number(metrics->max_ulp)},
                               {"Non-finite mismatches", with_commas(metrics->nonfinite_mismatches)}});
  }
  items.emplace_back("Cycles per tile", short_number(result.cost.cycles_per_tile, 6));
  return figures(items);
}

Html cause_table(const Explanation& explanation) {
  constexpr size_t most_causes = 8;
  std::vector<Row> rows{{"Cause", "Share", "", "What happens"}};
  for (const Cause& cause : explanation.causes) {
    if (rows.size() > most_causes) break;
    rows.push_back({element("b", name(cause.kind)), share_text(cause.share), meter(cause.share),
                    Html(cause.message) + note(code(site_text(explanation.rungs[cause.rungs[0]])))});
  }
  return table(rows, "lrlw");
}

Html remedy_table(const Explanation& explanation) {
  std::vector<Row> rows{{"Change", "Verdict", "PCC", "Max ULP", "Cycles per tile"}};
  for (const Remedy& remedy : explanation.remedies) {
    rows.push_back({code(remedy.change) + (remedy.same_output ? " (same output)" : ""), verdict(remedy.passed),
                    pcc_text(remedy.metrics.pcc), short_number(remedy.metrics.max_ulp),
                    remedy.cycles_per_tile ? short_number(*remedy.cycles_per_tile, 6) : "-"});
  }
  return table(rows, "wlrrr");
}

}  // namespace

std::string explain_html(const Prepared& prepared, const Explanation& explanation, const Threads& host) {
  const Result& result = explanation.result;
  const ErrorProfile profile = error_profile(prepared, result, host);
  const std::vector<Run> runs{{"simulated", explanation, profile}};
  std::vector<Html> notes(explanation.notes.begin(), explanation.notes.end());
  notes.insert(notes.end(), result.verdict.warnings.begin(), result.verdict.warnings.end());

  const std::string unjudged = unjudged_text(result.provenance);
  Html body = (unjudged.empty() ? Html() : paragraph(unjudged)) + headline_figures(result);
  if (explanation.device) body += section("The card's output", "", paragraph(explanation.device->message));
  body += section("Why", explanation.measure_reason, cause_table(explanation) + list(notes));
  body += section("What would help", remedy_advice(explanation), remedy_table(explanation));
  body += section("Where the error is", "", columns({draw(result_chart(runs)), draw(error_chart(runs))}));
  body += section("From the golden to the device", "Each step is one more departure from exact arithmetic.",
                  columns({draw(ladder_chart(runs, explanation.measure)),
                           draw(histogram_chart({{"simulated", profile.histogram}}))}) +
                      ladder_table(explanation));
  body += section("What ran", "", trust_list(result.resolved.settings.arch, result.provenance, result.diagnostics));
  return page(headline(result), case_text(result.resolved), body);
}

}  // namespace sfpusim
