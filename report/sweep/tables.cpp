#include "report/sweep/tables.hpp"

#include <algorithm>
#include <cmath>

#include "base/names.hpp"
#include "report/run_report.hpp"
#include "report/text.hpp"

namespace sfpusim {
namespace {

constexpr std::array<std::string_view, outcome_names.size()> outcome_meanings{
    "the golden, correctly rounded",
    "the value on the other side of the golden",
    "further out",
    "0 for a subnormal golden",
    "0 for a normal golden",
    "not 0 for a golden that is 0 or subnormal",
    "not finite, for a golden too large for the dtype",
    "not finite, for a golden that is NaN",
    "finite on one side only",
    "an operand is 0, subnormal, infinite or NaN",
};

std::string operand_names(const SweepSubject& subject) {
  std::vector<std::string> names(subject.operands.size());
  std::ranges::transform(subject.operands, names.begin(), &SweepOperand::name);
  return join(names);
}

std::string example_text(const SweepPoint& point, const SweepSubject& subject) {
  return fmt::format("{} = {} gives {}, not {}", operand_names(subject), operands_text(point, operand_dtypes(subject)),
                     word_text(point.result, subject.output_dtype), reference_text(point, subject.output_dtype));
}

/// Consecutive binades of one sign.
struct BinadeRun {
  Binade first;
  Binade last;
  Tally tally;
};

/// Binades look alike if their largest errors agree to within `octaves`, and so do their kinds of unscored result.
/// With no octaves, none do.
bool alike(const Binade& a, const Binade& b, int octaves) {
  if (octaves == 0 || a.negative != b.negative) return false;
  if (octaves > std::numeric_limits<float>::max_exponent) return true;
  const auto size = [&](const Tally& t) { return std::ceil(std::log2(std::max(2 * t.max_ulp, 1.0)) / octaves); };
  const auto has = [](const Tally& tally) {
    std::vector<bool> kinds{tally.scored() > 0};
    for (const Outcome outcome : fault_outcomes) kinds.push_back(tally.count(outcome) > 0);
    return kinds;
  };
  return size(a.tally) == size(b.tally) && has(a.tally) == has(b.tally);
}

std::vector<BinadeRun> binade_runs(const std::vector<Binade>& all, int octaves) {
  std::vector<BinadeRun> runs;
  for (const Binade& binade : all) {
    if (binade.tally.count(Outcome::special) == binade.tally.inputs()) continue;
    if (runs.empty() || !alike(runs.back().last, binade, octaves)) runs.push_back({binade});
    runs.back().last = binade;
    runs.back().tally.merge(binade.tally);
  }
  return runs;
}

std::string power_text(bool negative, int exponent) {
  if (exponent < -126) return "0";
  const std::string size =
      exponent >= -3 && exponent <= 10 ? short_number(std::ldexp(1, exponent)) : fmt::format("2^{}", exponent);
  return negative ? "-" + size : size;
}

std::string span_text(const BinadeRun& run) {
  const int low = run.first.exponent;
  const int high = run.last.exponent;
  if (run.first.negative) return fmt::format("({}, {}]", power_text(true, low + 1), power_text(true, high));
  return high < -126 ? "0" : fmt::format("[{}, {})", power_text(false, low), power_text(false, high + 1));
}

std::string unscored_text(const Tally& tally) {
  std::vector<std::string> parts;
  for (auto i = static_cast<size_t>(Outcome::flushed); i < static_cast<size_t>(Outcome::special); ++i) {
    if (tally.outcomes[i] > 0) parts.push_back(fmt::format("{} {}", with_commas(tally.outcomes[i]), outcome_names[i]));
  }
  return join(parts);
}

}  // namespace

std::vector<DType> operand_dtypes(const SweepSubject& subject) {
  std::vector<DType> dtypes(subject.operands.size());
  std::ranges::transform(subject.operands, dtypes.begin(), &SweepOperand::dtype);
  return dtypes;
}

std::string sweep_headline(const Sweep& sweep) {
  const SweepSubject& subject = sweep.subject;
  std::string dtype(name(subject.operands[0].dtype));
  if (subject.output_dtype != subject.operands[0].dtype) dtype += fmt::format(" to {}", name(subject.output_dtype));
  return fmt::format("{} on {}, {}, {}{}", versioned_name(subject.name, subject.provenance), name(subject.arch), dtype,
                     counted(sweep.tally.total().inputs(), "input"),
                     sweep.shard.count > 1 ? fmt::format(" (shard {})", to_string(sweep.shard)) : "");
}

std::string sweep_scope(const SweepSubject& subject) {
  constexpr size_t longest_golden = 200;
  std::vector<std::string> parts;
  parts.reserve(subject.operands.size());
  for (const SweepOperand& operand : subject.operands) {
    parts.push_back(operand.range
                        ? fmt::format("every {} from {} to {}", operand.name, operand.range->low, operand.range->high)
                        : "every " + operand.name);
  }
  const std::string golden =
      subject.golden.size() > longest_golden ? subject.golden.substr(0, longest_golden) + "..." : subject.golden;
  return fmt::format("{}, against {}{}", join(parts, " with "), golden,
                     subject.params.empty() ? "" : ", with " + params_text(subject.params));
}

std::vector<std::string> sweep_faults(const Sweep& sweep) {
  const Tally total = sweep.tally.total();
  std::vector<std::string> faults;
  for (const auto& [outcome, point] : sweep.tally.faults) {
    faults.push_back(fmt::format("{} {} ({}): {}.", with_commas(total.count(outcome)), name(outcome),
                                 outcome_meanings.at(static_cast<size_t>(outcome)),
                                 example_text(point, sweep.subject)));
  }
  const auto differs = [&](const SweepPoint& point) { return !special_agrees(point, sweep.subject.output_dtype); };
  if (const auto first = std::ranges::find_if(sweep.specials, differs); first != sweep.specials.end()) {
    faults.push_back(
        fmt::format("Special values: {}; {}.", special_summary(sweep), example_text(*first, sweep.subject)));
  }
  return faults;
}

std::string group_maxima_text(const SweepTally& tally) {
  const Tally& groups = tally.group_maxima;
  if (groups.scored() == 0) return {};
  return fmt::format(
      "Reports from cards keep only the worst input of each 65,536 encodings. Counted that way, the mean is {} ULP, "
      "with {} exact, {} faithful and {} inexact.",
      short_number(groups.mean_ulp()), with_commas(groups.count(Outcome::exact)),
      with_commas(groups.count(Outcome::faithful)), with_commas(groups.count(Outcome::inexact)));
}

TextTable outcome_table(const Tally& total) {
  TextTable table{{{"Outcome", "Inputs", "Share", "The result is"}}, "lrrw"};
  for (size_t i = 0; i < total.outcomes.size(); ++i) {
    if (total.outcomes[i] == 0) continue;
    const bool of_result = i != static_cast<size_t>(Outcome::special);
    table.rows.push_back({std::string(outcome_names[i]), with_commas(total.outcomes[i]),
                          percentage(static_cast<double>(total.outcomes[i]) / static_cast<double>(total.inputs())),
                          fmt::format("{}{}", of_result ? "" : "left out: ", outcome_meanings[i])});
  }
  return table;
}

TextTable worst_table(const std::vector<SweepPoint>& points, const SweepSubject& subject) {
  const std::vector<DType> dtypes = operand_dtypes(subject);
  TextTable table{{{operand_names(subject), "Bits", "Result", "Golden", "ULP"}}, "rrrrr"};
  for (const SweepPoint& point : points) {
    std::vector<std::string> bits(dtypes.size());
    std::ranges::transform(point.operands, dtypes, bits.begin(), bits_text);
    table.rows.push_back({operands_text(point, dtypes), join(bits), word_text(point.result, subject.output_dtype),
                          short_number(point.golden, is_32_bit(subject.output_dtype) ? 11 : 7),
                          short_number(point.ulp)});
  }
  return table;
}

TextTable binade_table(const Sweep& sweep, size_t most_rows) {
  const std::vector<Binade> all = binades(sweep.tally);
  std::vector<BinadeRun> runs = binade_runs(all, 0);
  for (int octaves = 1; runs.size() > most_rows; octaves *= 2) runs = binade_runs(all, octaves);
  TextTable table{{{sweep.subject.operands[0].name, "Scored", "Max ULP", "Mean ULP", "Within 0.5", "Not scored"}},
                  "lrrrrw"};
  for (const BinadeRun& run : runs) {
    const auto figure = [&](double ulp) { return run.tally.scored() > 0 ? short_number(ulp) : "-"; };
    table.rows.push_back({span_text(run), with_commas(run.tally.scored()), figure(run.tally.max_ulp),
                          figure(run.tally.mean_ulp()), percentage(run.tally.correctly_rounded_fraction()),
                          unscored_text(run.tally)});
  }
  return table;
}

TextTable special_table(const Sweep& sweep) {
  const SweepSubject& subject = sweep.subject;
  TextTable table{{{operand_names(subject), "Result", "Golden", ""}}, "rrrl"};
  for (const SweepPoint& point : sweep.specials) {
    const bool agrees = special_agrees(point, subject.output_dtype);
    if (agrees && subject.operands.size() > 1) continue;
    table.rows.push_back({operands_text(point, operand_dtypes(subject)), word_text(point.result, subject.output_dtype),
                          reference_text(point, subject.output_dtype), agrees ? "" : "differs"});
  }
  return table;
}

std::string special_summary(const Sweep& sweep) {
  const auto differing = std::ranges::count_if(
      sweep.specials, [&](const SweepPoint& point) { return !special_agrees(point, sweep.subject.output_dtype); });
  if (differing == 0) return fmt::format("all {} agree with the golden", sweep.specials.size());
  return fmt::format("{} of {} differ{} from the golden", differing, sweep.specials.size(), differing == 1 ? "s" : "");
}

}  // namespace sfpusim
