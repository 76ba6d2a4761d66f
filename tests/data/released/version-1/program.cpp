// Uses every field and function of the header as released. It exits 0 if they still mean the same.
#include <cstdio>
#include <sfpusim/sfpusim.hpp>
#include <stdexcept>
#include <type_traits>

namespace {

using Shape = std::vector<size_t>;
using Params = std::map<std::string, double>;

int failures = 0;

void check(bool holds, int line) {
  if (holds) return;
  std::printf("program.cpp:%d does not hold\n", line);
  ++failures;
}

template <class Released, class Field>
void field(const Field& value, const Released& expected, int line) {
  static_assert(std::is_same_v<Released, Field>, "a field changed its type");
  check(value == expected, line);
}

#define CHECK(...) check(__VA_ARGS__, __LINE__)
#define FIELD(...) field(__VA_ARGS__, __LINE__)

// Each value differs from the others of its type, so a field that moves gets another's.
void fields_keep_their_order() {
  using namespace std::string_literals;
  const sfpusim::Operand operand{"spec", {1.5F}, {2}};
  FIELD(operand.spec, "spec"s);
  FIELD(operand.values, std::vector<float>{1.5F});
  FIELD(operand.shape, Shape{2});

  for (int flag = 0; flag < 3; ++flag) {
    const sfpusim::Request r{"op",       {operand}, {{"p", 1}}, "arch", "release", "dtype",  "output",
                             "fidelity", flag == 0, flag == 1,  {3},    4,         "golden", 5.0,
                             6.0,        flag == 2, "init",     "call", 7,         8};
    static_assert(std::is_same_v<decltype(r.inputs), std::vector<sfpusim::Operand>>);
    FIELD(r.op, "op"s);
    FIELD(r.inputs.at(0).spec, "spec"s);
    FIELD(r.params, Params{{"p", 1}});
    FIELD(r.arch, "arch"s);
    FIELD(r.release, "release"s);
    FIELD(r.dtype, "dtype"s);
    FIELD(r.output_dtype, "output"s);
    FIELD(r.fidelity, "fidelity"s);
    FIELD(r.fp32_dest, flag == 0);
    FIELD(r.approx, flag == 1);
    FIELD(r.shape, Shape{3});
    FIELD(r.seed, uint64_t{4});
    FIELD(r.golden, "golden"s);
    FIELD(r.pcc, std::optional<double>{5});
    FIELD(r.max_ulp, std::optional<double>{6});
    FIELD(r.tosa, flag == 2);
    FIELD(r.init, "init"s);
    FIELD(r.call, "call"s);
    FIELD(r.cores, 7);
    FIELD(r.threads, 8);
  }

  const sfpusim::Finding finding{"kind", "site", 0.5, "message"};
  FIELD(finding.kind, "kind"s);
  FIELD(finding.site, "site"s);
  FIELD(finding.share, 0.5);
  FIELD(finding.message, "message"s);

  const sfpusim::Report report{true, 1.0, 2.0, 3.0, 4.0, 5, 6.0, {7}, {8.5}, {finding}, "text", "json"};
  static_assert(std::is_same_v<decltype(report.causes), std::vector<sfpusim::Finding>>);
  FIELD(report.passed, true);
  FIELD(report.pcc, 1.0);
  FIELD(report.max_atol, 2.0);
  FIELD(report.max_rtol, 3.0);
  FIELD(report.max_ulp, 4.0);
  FIELD(report.nonfinite_mismatches, size_t{5});
  FIELD(report.cycles_per_tile, 6.0);
  FIELD(report.shape, Shape{7});
  FIELD(report.output, std::vector<double>{8.5});
  FIELD(report.causes.at(0).kind, "kind"s);
  FIELD(report.text, "text"s);
  FIELD(report.json, "json"s);
}

void functions_work() {
  sfpusim::Report (*const run)(const sfpusim::Request&) = sfpusim::run;
  sfpusim::Report (*const explain)(const sfpusim::Request&) = sfpusim::explain;

  const sfpusim::Request add{"add", {{"", {1, 2}}, {"values:0.5,4"}}};
  CHECK(add.arch == "wormhole" && add.seed == 0 && !add.fp32_dest && !add.approx && !add.tosa && !add.pcc);
  const sfpusim::Report sum = run(add);
  CHECK(sum.passed && sum.output == std::vector<double>{1.5, 6} && sum.shape == Shape{2});
  CHECK(!sum.text.empty() && sum.json.find("\"passed\"") != std::string::npos);

  sfpusim::Request logit{"logit", {{"uniform:0:0.99", {}, {32, 32}}}, {{"eps", 0.64453125}}, "wormhole", "2023-12"};
  const sfpusim::Report why = explain(logit);
  CHECK(!why.passed && why.pcc < 0 && why.causes.at(0).kind == "formula");

  try {
    run({"no_such_op"});
    CHECK(false);
  } catch (const std::runtime_error&) {
  }
}

}  // namespace

int main() {
  fields_keep_their_order();
  functions_work();
  return failures == 0 ? 0 : 1;
}
