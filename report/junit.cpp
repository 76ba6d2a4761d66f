#include "report/junit.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "report/html/page.hpp"

namespace sfpusim {
namespace {

/// HTML's escapes are all valid in XML.
std::string xml(const std::string& text) { return html::Html(text).markup(); }

std::string test_case(const JunitCase& test) {
  const std::string opening = fmt::format(R"(    <testcase classname="{}" name="{}" time="{:.3f}")", xml(test.group),
                                          xml(test.name), test.seconds);
  const bool passed = test.outcome == JunitCase::Outcome::passed;
  if (passed && test.details.empty()) return opening + "/>\n";
  const char* tag = std::array{"system-out", "skipped", "failure", "error"}.at(static_cast<size_t>(test.outcome));
  const std::string attributes = passed ? "" : fmt::format(R"( type="{}" message="{}")", test.type, xml(test.message));
  return fmt::format("{0}>\n      <{1}{2}>{3}</{1}>\n    </testcase>\n", opening, tag, attributes, xml(test.details));
}

}  // namespace

std::string junit_text(std::span<const JunitCase> cases) {
  const auto count = [&](JunitCase::Outcome outcome) {
    return std::ranges::count(cases, outcome, &JunitCase::outcome);
  };
  std::string body;
  double seconds = 0;
  for (const JunitCase& test : cases) {
    body += test_case(test);
    seconds += test.seconds;
  }
  const std::string totals =
      fmt::format(R"(name="sfpusim" tests="{}" failures="{}" errors="{}" time="{:.3f}")", cases.size(),
                  count(JunitCase::Outcome::failure), count(JunitCase::Outcome::error), seconds);
  return fmt::format(
      "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites {0}>\n  <testsuite {0}>\n{1}  </testsuite>\n"
      "</testsuites>\n",
      totals, body);
}

}  // namespace sfpusim
