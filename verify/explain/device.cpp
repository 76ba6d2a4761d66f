// Holding a card's output against the simulation.
#include <algorithm>

#include "base/error.hpp"
#include "verify/explain/changes.hpp"
#include "verify/explain/figures.hpp"
#include "verify/explain/parts.hpp"
#include "verify/explain/printed.hpp"
#include "verify/explain/values.hpp"

namespace sfpusim::explainer {
namespace {

/// Bounds the time that a search takes when nothing matches.
constexpr size_t most_trials = 100;

class CardOutput {
 public:
  CardOutput(const Prepared& prepared, const WrittenTensor& card, DType dtype)
      : values_(card.values),
        decimal_(card.values.element() == Element::float64),
        printed_(printed_precision(card.values, dtype, card.decimal_text)) {
    if (printed_ && !prepared.resolved.settings.raw) input_ends_ = printed_input_ends(prepared);
  }

  [[nodiscard]] bool printed() const { return printed_.has_value(); }
  [[nodiscard]] bool inputs_printed() const { return !input_ends_.empty(); }
  [[nodiscard]] double operator[](size_t index) const { return values_[index]; }

  [[nodiscard]] std::vector<bool> differences(const Prepared& prepared, const Result& result,
                                              const Threads& host) const {
    const Values simulated(output_values(result));
    std::vector<bool> differs(values_.size());
    for (size_t i = 0; i < differs.size(); ++i) differs[i] = !agrees(values_[i], simulated[i]);
    if (std::ranges::count(differs, true) > 0) allow_for_printed_inputs(prepared, simulated, differs, host);
    return differs;
  }

  /// Whether the card has each element i of the simulation at `place(i)`.
  template <class Place>
  [[nodiscard]] bool holds(const Values& simulated, Place place) const {
    for (size_t i = 0; i < simulated.size(); ++i) {
      if (!agrees(values_[place(i)], simulated[i])) return false;
    }
    return true;
  }

 private:
  [[nodiscard]] bool agrees(double card, double simulated) const {
    if (same_value(card, simulated)) return true;
    // Text gives the nearest double to a float32's digits, and often drops the sign of a zero.
    if (decimal_ && round_to(card, DType::float32) == simulated) return true;
    return printed_ && std::isfinite(card) && std::abs(card - simulated) <= printing_error(*printed_, card);
  }

  /// The card's inputs lay anywhere within their printed digits, so its result lies between those for the ends.
  void allow_for_printed_inputs(Prepared prepared, const Values& simulated, std::vector<bool>& differs,
                                const Threads& host) const {
    const RunOptions options = run_options(prepared, host);
    for (const std::vector<Array>& inputs : input_ends_) {
      prepared.inputs = inputs;
      const Array end = download(run_graph(prepared.op.graph, upload_inputs(prepared, options), options), host);
      for (size_t i = 0; i < differs.size(); ++i) {
        const bool between = (values_[i] - end[i]) * (values_[i] - simulated[i]) <= 0;
        differs[i] = differs[i] && !between && !agrees(values_[i], end[i]);
      }
    }
  }

  Values values_;
  bool decimal_;
  std::optional<Printed> printed_;
  std::vector<std::vector<Array>> input_ends_;
};

bool is_all_zero(const Array& values) {
  for (size_t i = 0; i < values.size(); ++i) {
    if (values[i] != 0) return false;
  }
  return true;
}

size_t count_true(const std::vector<bool>& flags) { return std::ranges::count(flags, true); }

/// NumPy has no bfloat16, so a tensor's bits are often saved through `view(torch.int16)`. Signed integers are taken
/// as the bits of a float result if more of them are right that way than as numbers.
Array as_bits_if_nearer(const Prepared& prepared, const Array& device, const Result& result, const Threads& host) {
  const DType dtype = result.output_dtype;
  if (device.element() != Element::int32 || is_integer(dtype)) return device;
  Words words(device.words().begin(), device.words().end());
  const bool narrow = std::ranges::all_of(words, [](uint32_t word) { return word <= 0xffff || word >= 0xffff'8000; });
  for (uint32_t& word : words) word <<= narrow ? 16 : 0;
  const Array floats(device.shape(), Element::float32, std::move(words));
  const auto wrong = [&](const Array& card) {
    return count_true(CardOutput(prepared, {card}, dtype).differences(prepared, result, host));
  };
  return wrong(floats) < wrong(device) ? floats : device;
}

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
  Search(const Prepared& prepared, const CardOutput& card, const std::vector<bool>& differs, const Threads& host)
      : prepared_(prepared), card_(card), host_(host), differs_(differs), fewest_(count_true(differs)) {
    extend({}, prepared, 0);
    for (size_t next = 0; next < queue_.size() && next < most_trials && fewest_ > 0; ++next) try_one(next);
  }

  [[nodiscard]] size_t fewest() const { return fewest_; }
  [[nodiscard]] const std::string& best() const { return best_; }
  [[nodiscard]] const std::vector<bool>& best_differences() const { return differs_; }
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
    std::vector<bool> differs = card_.differences(trial->prepared, trial->result, host_);
    if (const size_t count = count_true(differs); count < fewest_) {
      differs_ = std::move(differs);
      fewest_ = count;
      best_ = candidate.change.text;
    }
    extend(candidate.change, trial->prepared, candidate.level + 1);
  }

  const Prepared& prepared_;
  const CardOutput& card_;
  const Threads& host_;
  std::vector<Candidate> queue_;
  std::vector<bool> differs_;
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
      with_commas(comparison.differences), counted(simulated.size(), "element"), i, figure(card[i], digits),
      figure(simulated[i], digits));
}

/// "in tile order" or "transposed" if the card's values are the simulation's in that order, and otherwise nothing.
std::string_view other_order(const CardOutput& card, const Values& simulated) {
  const Shape& shape = simulated.shape();
  if (shape.size() < 2) return {};
  const bool whole_tiles = tile_count(shape, Layout::tiled) * tile_size == simulated.size();
  if (whole_tiles && card.holds(simulated, [&](size_t i) { return word_position(shape, Layout::tiled, i); })) {
    return "in tile order, face by face";
  }
  const size_t width = shape.back();
  const size_t height = shape[shape.size() - 2];
  const auto transposed = [&](size_t i) { return i - i % (height * width) + i % width * height + i / width % height; };
  return card.holds(simulated, transposed) ? "transposed" : "";
}

/// Sets the pattern and says where the differences lie. Those from the nearest run count if it explains most of the
/// others, or if only they have a pattern: a card may both run another release and spoil a tile.
std::string place_text(const Prepared& prepared, const Shape& shape, const std::vector<bool>& differs,
                       const Search& search, const Repeats& repeats, DeviceComparison& comparison) {
  const Layout layout = prepared.resolved.settings.raw ? Layout::flat : Layout::tiled;
  const Pattern own = find_pattern(differs, shape, layout, prepared.resolved.cores);
  const Pattern other = find_pattern(search.best_differences(), shape, layout, prepared.resolved.cores);
  const bool nearer = 2 * search.fewest() <= comparison.differences || (own.place.empty() && !other.place.empty());
  const Pattern& pattern = nearer ? other : own;
  comparison.pattern = pattern.name;
  const std::string subject = nearer ? fmt::format("; the nearest, {}, differs in {}. Its differences", search.best(),
                                                   counted(search.fewest(), "element"))
                                     : ". The differences";
  if (repeats.unequal) {
    return fmt::format(
        "{} {}. Elements {} and {} have equal inputs but unequal outputs, which arithmetic cannot give: look for a "
        "race "
        "or a fault in data movement.",
        subject, pattern.place.empty() ? "follow no tile, face, row or core" : pattern.place, repeats.unequal->first,
        repeats.unequal->second);
  }
  if (!pattern.place.empty() && repeats.equal > 0) {
    comparison.pattern = "values";
    return fmt::format(
        "{} {}. But equal inputs always gave equal outputs, and on ordered input places are values. That points to "
        "arithmetic: suspect another version of a kernel.",
        subject, pattern.place);
  }
  if (!pattern.place.empty()) {
    return fmt::format(
        "{} {}. This run cannot tell whether they follow those places or the values in them. Run the card again with "
        "the inputs in another order: if the differences stay where they are, the fault is in data movement.",
        subject, pattern.place);
  }
  return fmt::format(
      "{} follow no tile, face, row or core{}: suspect another version of a kernel, or another input.", subject,
      !nearer && comparison.max_ulp > 0 ? fmt::format(", and reach {} ULP", figure(comparison.max_ulp, 3)) : "");
}

}  // namespace

DeviceComparison compare_device(const Prepared& prepared, const Result& result, const WrittenTensor& device,
                                const Threads& host) {
  const Array values = as_bits_if_nearer(prepared, device.values, result, host);
  const CardOutput card(prepared, {values, device.decimal_text}, result.output_dtype);
  const std::vector<bool> differs = card.differences(prepared, result, host);
  DeviceComparison comparison{.printed = card.printed(), .differences = count_true(differs)};
  comparison.verdict = judge(prepared, values, host);
  comparison.matches = comparison.differences == 0;
  const char* closeness = card.inputs_printed() ? "within the printed digits of the inputs and the output"
                          : card.printed()      ? "to every printed digit"
                                                : "bit for bit";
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

  if (const std::string_view order = other_order(card, simulated); !order.empty()) {
    comparison.pattern = "reordered";
    comparison.message += fmt::format(
        " Yet it holds the same values, {}: the arithmetic agrees, so look at how the output was read back or saved.",
        order);
    return comparison;
  }

  const Search search(prepared, card, differs, host);
  if (search.fewest() == 0) {
    comparison.matching_change = search.best();
    comparison.message +=
        fmt::format(" It does reproduce the card {} under {}, so explain it again that way.", closeness, search.best());
    return comparison;
  }
  if (values.size() > 1 && is_all_zero(values)) {
    comparison.pattern = "unwritten";
    comparison.message += " The card's output is all zero, so it was probably never written.";
    return comparison;
  }
  comparison.message +=
      fmt::format(" None of {} of chip, release and setting matches", counted(search.trials(), "other choice"));
  // Inputs that print alike need not be equal.
  const Repeats repeats =
      card.inputs_printed() ? Repeats{} : compare_repeats(prepared, values, output_values(result), differs, host);
  comparison.message += place_text(prepared, simulated.shape(), differs, search, repeats, comparison);
  return comparison;
}

}  // namespace sfpusim::explainer
