// Holding a card's output against the simulation.
#include <algorithm>

#include "arch/error.hpp"
#include "verify/explain/changes.hpp"
#include "verify/explain/figures.hpp"
#include "verify/explain/parts.hpp"
#include "verify/explain/printed.hpp"
#include "verify/explain/values.hpp"

namespace sfpusim::ladder {
namespace {

/// Bounds the time that a search takes when nothing matches.
constexpr size_t most_trials = 100;

class CardOutput {
 public:
  CardOutput(const Array& values, DType dtype)
      : values_(values), decimal_(values.element() == Element::float64), printed_(printed_precision(values, dtype)) {}

  [[nodiscard]] bool printed() const { return printed_.has_value(); }
  [[nodiscard]] double operator[](size_t index) const { return values_[index]; }

  [[nodiscard]] std::vector<bool> differences(const Result& result) const {
    const Values simulated(output_values(result));
    std::vector<bool> differs(values_.size());
    for (size_t i = 0; i < differs.size(); ++i) differs[i] = !agrees(values_[i], simulated[i]);
    return differs;
  }

 private:
  [[nodiscard]] bool agrees(double card, double simulated) const {
    if (same_value(card, simulated)) return true;
    // Text gives the nearest double to a float32's digits, and often drops the sign of a zero.
    if (decimal_ && round_to(card, DType::float32) == simulated) return true;
    return printed_ && std::isfinite(card) && std::abs(card - simulated) <= printing_error(*printed_, card);
  }

  Values values_;
  bool decimal_;
  std::optional<Printed> printed_;
};

size_t count_true(const std::vector<bool>& flags) { return std::ranges::count(flags, true); }

std::vector<Change> other_settings(const Prepared& prepared) {
  std::vector<Change> changes = other_fidelities(prepared, Fidelity::lofi);
  for (const std::optional<Change>& change : {other_dest_width(prepared), other_approximate_mode(prepared)}) {
    if (change) changes.push_back(*change);
  }
  return changes;
}

/// Tries changes of chip, release and setting, fewest first. What can be changed next depends on the graph that the
/// changes so far resolve to: an older release may multiply on the FPU where a newer one does not.
class Search {
 public:
  Search(const Prepared& prepared, const CardOutput& card, size_t differences, const Host& host)
      : prepared_(prepared), card_(card), host_(host), fewest_(differences) {
    extend({}, prepared, 0);
    for (size_t next = 0; next < queue_.size() && next < most_trials && fewest_ > 0; ++next) try_one(next);
  }

  [[nodiscard]] size_t fewest() const { return fewest_; }
  [[nodiscard]] const std::string& best() const { return best_; }
  [[nodiscard]] size_t trials() const { return trials_; }

 private:
  struct Candidate {
    Change change;
    size_t level = 0;  ///< 0 chip, 1 release, 2 setting. Only later levels may be added.
  };

  void extend(const Change& so_far, const Prepared& resolved, size_t first_level) {
    const std::array levels{other_chips(resolved), other_releases(resolved), other_settings(resolved)};
    for (size_t level = levels.size(); level-- > first_level;) {
      for (const Change& change : levels[level])
        queue_.push_back({so_far.apply ? both(so_far, change) : change, level});
    }
  }

  void try_one(size_t position) {
    const Candidate candidate = queue_[position];
    const std::optional<Trial> trial = try_change(prepared_, candidate.change, host_);
    if (!trial) return;
    ++trials_;
    const size_t count = count_true(card_.differences(trial->result));
    if (count < fewest_) {
      fewest_ = count;
      best_ = candidate.change.text;
    }
    extend(candidate.change, trial->prepared, candidate.level + 1);
  }

  const Prepared& prepared_;
  const CardOutput& card_;
  const Host& host_;
  std::vector<Candidate> queue_;
  size_t fewest_;
  std::string best_;
  size_t trials_ = 0;
};

std::string difference_text(const CardOutput& card, const Values& simulated, const DeviceComparison& comparison) {
  const size_t i = comparison.first_difference;
  const int digits = digits_apart(card[i], simulated[i]);
  return fmt::format(
      "The card differs from the simulation in {} of {}. The first is element {}: the card has {} and "
      "the simulation {}.",
      grouped(comparison.differences), count_of(simulated.size(), "element"), i, figure(card[i], digits),
      figure(simulated[i], digits));
}

}  // namespace

DeviceComparison compare_device(const Prepared& prepared, const Result& result, const Array& device, const Host& host) {
  const CardOutput card(device, result.output_dtype);
  const std::vector<bool> differs = card.differences(result);
  DeviceComparison comparison{.printed = card.printed(), .differences = count_true(differs)};
  comparison.verdict = judge(prepared, device, host);
  comparison.matches = comparison.differences == 0;
  const char* closeness = card.printed() ? "to every printed digit" : "bit for bit";
  if (comparison.matches) {
    comparison.message = fmt::format("The simulation reproduces the card {}.", closeness);
    return comparison;
  }
  const Values simulated(output_values(result));
  comparison.first_difference = std::ranges::find(differs, true) - differs.begin();
  for (size_t i = 0; i < differs.size(); ++i) {
    if (!differs[i] || !std::isfinite(card[i]) || !std::isfinite(simulated[i])) continue;
    comparison.max_ulp = std::max(comparison.max_ulp, ulp_error(simulated[i], card[i], result.output_dtype));
  }
  comparison.message = difference_text(card, simulated, comparison);

  const Search search(prepared, card, comparison.differences, host);
  if (search.fewest() == 0) {
    comparison.matching_change = search.best();
    comparison.message +=
        fmt::format(" It does reproduce the card {} under {}, so explain it again that way.", closeness, search.best());
    return comparison;
  }
  comparison.message +=
      fmt::format(" None of {} of chip, release and setting matches", count_of(search.trials(), "other choice"));
  comparison.message +=
      2 * search.fewest() > comparison.differences
          ? ". "
          : fmt::format("; the nearest, {}, differs in {}. ", search.best(), count_of(search.fewest(), "element"));
  const Layout layout = prepared.resolved.settings.raw ? Layout::flat : Layout::tiled;
  comparison.message += find_pattern(differs, simulated.shape(), layout, prepared.resolved.cores, comparison);
  return comparison;
}

}  // namespace sfpusim::ladder
