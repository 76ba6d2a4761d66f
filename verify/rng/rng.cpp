#include "verify/rng/rng.hpp"

#include <algorithm>
#include <cmath>

#include "arch/ordinal.hpp"
#include "base/error.hpp"
#include "base/wording.hpp"
#include "io/generate.hpp"
#include "verify/rng/checks.hpp"

namespace sfpusim {
namespace {

bool sets_its_own_shape(const Input& input) {
  return input.data || input.shape || input.spec.starts_with("values:") ||
         !(input.spec.empty() || is_generated(input.spec));
}

/// The range goes to the op as parameters if it takes them. If not, it only says what to expect.
Prepared prepare_with_range(const Case& c, const RngOptions& options, const Threads& host) {
  Case ranged = c;
  for (const auto& [name, value] : {std::pair{"low", options.low}, {"high", options.high}}) {
    if (value && !ranged.settings.params.emplace(name, *value).second) {
      fail(ErrorKind::usage, "{0} is given twice, as --{0} and as a parameter", name);
    }
  }
  try {
    return prepare(ranged, host);
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::usage || ranged.settings.params == c.settings.params) throw;
    std::optional<Prepared> plain;
    try {
      plain = prepare(c, host);
    } catch (const Error&) {
      throw Error(error);
    }
    if (plain->op.params.contains("low") || plain->op.params.contains("high")) throw;
    return *std::move(plain);
  }
}

/// A float op takes its range as float32.
void set_range(const std::optional<Distribution>& law, const RngOptions& options, DType dtype, RngResult& result) {
  const auto end = [&](double value) { return is_integer(dtype) ? value : round_to(value, DType::float32); };
  result.low = end(options.low.value_or(law ? law->first.constant : 0));
  result.high = end(options.high.value_or(law ? law->second.constant : 1));
  const bool finite = std::isfinite(result.low) && std::isfinite(result.high);
  if (!finite || ordinal_from(result.low, dtype) >= ordinal_from(result.high, dtype)) {
    fail(ErrorKind::usage, "[{}, {}) is not a finite range that holds a {} value", result.low, result.high,
         name(dtype));
  }
}

/// Runs the op, keeping the operands that its law speaks of, as the device held them.
Result run_keeping(const Prepared& prepared, const std::vector<ValueId>& wanted, std::vector<Array>& kept,
                   const Threads& host) {
  for (const ValueId id : wanted) kept.push_back(id < prepared.inputs.size() ? prepared.inputs[id] : Array());
  return run(prepared, host, [&](size_t node, std::span<const Tensor* const> inputs, const Tensor& /*result*/) {
    for (size_t i = 0; i < inputs.size(); ++i) {
      const auto found = std::ranges::find(wanted, prepared.op.graph.nodes[node].inputs[i]);
      if (found != wanted.end()) kept[found - wanted.begin()] = download(*inputs[i], host);
    }
  });
}

/// The tests that have a p-value share the false-alarm rate equally.
void decide(RngResult& result) {
  const auto chancy = std::ranges::count_if(result.tests, [](const RngTest& test) { return test.p_value.has_value(); });
  result.threshold = result.false_alarm / static_cast<double>(std::max<ptrdiff_t>(chancy, 1));
  for (RngTest& test : result.tests) {
    if (test.p_value) test.passed = *test.p_value >= result.threshold;
    if (test.passed) test.causes.clear();
    result.passed = result.passed && test.passed;
  }
}

/// The tests of shares assume independent samples.
void qualify_shares(size_t first_of_independence, RngResult& result) {
  const std::span tests(result.tests);
  if (std::ranges::all_of(tests.subspan(first_of_independence), &RngTest::passed)) return;
  for (RngTest& test : tests.first(first_of_independence)) {
    for (RngCause& cause : test.causes) {
      if (cause.kind == "uneven-shares") cause.message += " Samples that are not independent can scatter that far.";
    }
  }
}

}  // namespace

std::string rng::share_of(size_t count, size_t total) {
  return percent(static_cast<double>(count) / static_cast<double>(total), significant(3));
}

RngResult test_rng(const Case& given, const RngOptions& options, const Threads& host) {
  if (!(options.false_alarm > 0 && options.false_alarm < 1)) {
    fail(ErrorKind::usage, "the false-alarm rate must be above 0 and below 1, not {}", options.false_alarm);
  }
  if (given.settings.raw) fail(ErrorKind::usage, "rng tests values, so it does not take --raw");
  Case c = given;
  if (!c.shape && std::ranges::none_of(c.inputs, sets_its_own_shape)) c.shape = Shape{1024, 1024};
  const Prepared prepared = prepare_with_range(c, options, host);
  const Op& op = prepared.op;
  const DType dtype = type_of(op.graph, op.graph.output).dtype;
  if (is_block_float(dtype)) {
    fail(ErrorKind::unsupported, "the values of {} depend on their neighbours, so they have no shares to test",
         name(dtype));
  }
  const std::optional<Distribution> law = op.law && op.law->output == op.graph.output ? op.law : std::nullopt;
  const bool mask = law && law->kind == Distribution::Kind::mask;
  if (!law && !(options.low && options.high)) {
    fail(ErrorKind::usage, "'{}' does not say what it draws; give its range with --low and --high", op.name);
  }
  if (mask && (options.low || options.high)) {
    fail(ErrorKind::usage, "'{}' keeps or drops each element, so it has no --low or --high", op.name);
  }

  RngResult result{.law = mask ? Distribution::Kind::mask : Distribution::Kind::uniform,
                   .false_alarm = options.false_alarm};
  if (!mask) set_range(law, options, dtype, result);
  std::vector<Array> operands;
  result.run = run_keeping(prepared, law && mask ? law->inputs : std::vector<ValueId>(), operands, host);
  result.samples = result.run.output.size();
  const auto spread = [&](const Meaning& meaning) {
    return evaluate(meaning, operands, host).broadcast_to(result.run.output.shape());
  };
  const rng::Scores scores =
      law && mask ? rng::check_mask(spread(law->first), spread(law->second), result) : rng::check_uniform(result);
  const size_t first_of_independence = result.tests.size();
  rng::check_independence(scores, host, result);
  decide(result);
  qualify_shares(first_of_independence, result);
  return result;
}

}  // namespace sfpusim
