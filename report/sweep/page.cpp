#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "report/html/accuracy.hpp"
#include "report/run_report.hpp"
#include "report/sweep/report.hpp"
#include "report/sweep/tables.hpp"

namespace sfpusim {
namespace {

using namespace html;

/// Where a slice is drawn: by its value if the sweep spans few binades, and otherwise by its place among the encodings,
/// which gives each binade the same width.
class InputAxis {
 public:
  explicit InputAxis(const Sweep& sweep) : name_(sweep.subject.operands[0].name) {
    for (const auto& [start, tally] : sweep.tally.slices) {
      if (tally.count(Outcome::special) < tally.inputs()) starts_.push_back(start);
    }
    std::ranges::sort(starts_, {}, value_order);
    constexpr size_t few_binades = 6;
    by_value_ = binades(sweep.tally).size() <= few_binades;
  }

  [[nodiscard]] const std::vector<uint32_t>& starts() const { return starts_; }

  [[nodiscard]] double position(size_t slice) const {
    return by_value_ ? float_of(starts_[slice]) : static_cast<double>(slice);
  }

  [[nodiscard]] Axis axis() const {
    if (by_value_) return {name_};
    Axis axis{name_ + ", on a logarithmic scale"};
    constexpr size_t most_ticks = 14;
    for (const int stride : {1, 2, 5, 10, 15, 30}) {
      axis.ticks = powers_of_ten(stride);
      if (axis.ticks.size() <= most_ticks) break;
    }
    return axis;
  }

 private:
  /// Those of either sign that some slice holds.
  [[nodiscard]] std::vector<Tick> powers_of_ten(int stride) const {
    constexpr int largest_power = 30;
    std::vector<Tick> ticks;
    for (const double sign : {-1, 1}) {
      for (int power = -largest_power; power <= largest_power; power += stride) {
        const double value = sign * std::pow(10, power);
        const uint32_t bits = bits_of(static_cast<float>(value));
        const auto next = std::ranges::lower_bound(starts_, value_order(bits), {}, value_order);
        if (next == starts_.end() || std::abs(value_order(*next) - value_order(bits)) > fraction_mask) continue;
        ticks.push_back({position(next - starts_.begin()), short_number(value)});
      }
    }
    return ticks;
  }

  std::string name_;
  std::vector<uint32_t> starts_;
  bool by_value_;
};

Html error_against_input(const Sweep& sweep) {
  const InputAxis input(sweep);
  Series largest{"largest error"};
  Series faults{"mismatch, zeroed or unflushed results", Series::Mark::dots, 1};
  const double top = std::max(sweep.tally.total().max_ulp, 0.5);
  const bool logarithmic = top > 20;
  for (size_t i = 0; i < input.starts().size(); ++i) {
    const Tally& slice = sweep.tally.slices.at(input.starts()[i]);
    constexpr double least_drawn = 0.1;
    const double ulp = logarithmic ? std::max(slice.max_ulp, least_drawn) : slice.max_ulp;
    largest.points.push_back({input.position(i), slice.scored() > 0 ? ulp : std::nan("")});
    if (std::ranges::any_of(fault_outcomes, [&](Outcome outcome) { return slice.count(outcome) > 0; })) {
      faults.points.push_back({input.position(i), top, short_number(float_of(input.starts()[i]))});
    }
  }
  Chart chart{"", Width::full, input.axis(), {"ULP", logarithmic, {0}}, {largest}, {{0.5, "correctly rounded"}}};
  if (!faults.points.empty()) chart.series.push_back(faults);
  if (sweep.subject.ulp_limit) chart.limits.push_back({*sweep.subject.ulp_limit, "limit"});
  return draw(chart);
}

Html headline_figures(const Sweep& sweep, const Tally& total) {
  std::vector<std::pair<std::string, Html>> items{{"Max ULP", short_number(total.max_ulp)},
                                                  {"Mean ULP where misrounded", short_number(total.mean_ulp())},
                                                  {"Correctly rounded", percentage(total.correctly_rounded_fraction())},
                                                  {"Cycles per tile", short_number(sweep.subject.cycles_per_tile, 6)}};
  if (const auto limit = sweep.subject.ulp_limit; limit && stand_ins(sweep.subject.provenance).empty()) {
    items.emplace(items.begin(), fmt::format("Within {} ULP", *limit), verdict(!sweep_failure(sweep)));
  }
  return figures(items);
}

}  // namespace

std::string sweep_html(const Sweep& sweep) {
  const SweepSubject& subject = sweep.subject;
  const Tally total = sweep.tally.total();
  const std::vector<std::string> faults = sweep_faults(sweep);
  const std::string groups = group_maxima_text(sweep.tally);
  constexpr size_t most_binade_rows = 24;

  const std::string unjudged = unjudged_text(subject.provenance);
  Html body = (unjudged.empty() ? Html() : paragraph(unjudged)) + headline_figures(sweep, total);
  body += section("Wrong without a ULP error", "", list({faults.begin(), faults.end()}));
  body += section("Error against input", "", error_against_input(sweep));
  body += section("Outcomes", groups,
                  columns({draw(histogram_chart({{"", sweep.tally.histogram}})), table(outcome_table(total))}));
  body += columns({section("Worst inputs", "", table(worst_table(sweep.tally.worst, subject))),
                   section("Special values", special_summary(sweep), table(special_table(sweep)))});
  body += section("Error by binade", "Neighbours that behave alike share a row.",
                  table(binade_table(sweep, most_binade_rows)) +
                      folded("Every binade", table(binade_table(sweep, sweep.tally.slices.size()))));
  body += section("What ran", "", trust_list(subject.arch, subject.provenance, subject.diagnostics));
  return page(sweep_headline(sweep), "A sweep of " + sweep_scope(subject), body);
}

}  // namespace sfpusim
