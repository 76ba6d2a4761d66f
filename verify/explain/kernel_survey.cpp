#include "verify/explain/kernel_survey.hpp"

#include <algorithm>
#include <map>
#include <numeric>

#include "verify/explain/loss.hpp"

namespace sfpusim::explainer {
namespace {

using switched::Marking;
using switched::Switch;

constexpr size_t most_leaders = 4;  // In one kernel.

/// A kernel with more switches, such as a long one that was unrolled by hand, has only its stores tried.
constexpr size_t most_tried_switches = 512;

/// The roundings of multiply-adds are slow to switch off, so those that make less of the error than this stay on.
constexpr double least_arithmetic_part = 0.01;

/// An element that is this far off says nothing of whether a change helps.
constexpr double ruined = 0.25;

/// Capped at 1.
double miss(double exact, double value) {
  if (same_value(exact, value) || exact == value) return 0;
  const double error = std::abs((value - exact) / exact);
  return error < 1 ? error : 1;
}

double total_miss(std::span<const double> from, std::span<const double> to) {
  return std::transform_reduce(from.begin(), from.end(), to.begin(), 0.0, std::plus{}, miss);
}

/// The worst elements, some that are wrongly special, and an even spread. If places matter, the worst one's tile.
std::vector<size_t> sample_positions(std::span<const double> exact, std::span<const double> device, bool pointwise) {
  std::vector<std::pair<double, size_t>> errors;
  std::vector<size_t> positions;
  for (size_t i = 0; i < exact.size(); ++i) {
    const double error = miss(exact[i], device[i]);
    if (error > 0 && std::isfinite(exact[i])) errors.emplace_back(-error, i);
    if (error > 0 && !std::isfinite(exact[i]) && positions.size() < tile_size / 8) positions.push_back(i);
  }
  const size_t worst = std::min(errors.size(), tile_size / 4);
  std::partial_sort(errors.begin(), errors.begin() + static_cast<ptrdiff_t>(worst), errors.end());
  for (size_t k = worst; k-- > 0;) positions.push_back(errors[k].second);
  if (!pointwise || exact.size() == tile_size) {
    const size_t first = positions.empty() ? 0 : positions.back() / tile_size * tile_size;
    positions.resize(tile_size);
    std::iota(positions.begin(), positions.end(), first);
  }
  // The golden ratio's multiples fall in with no period of the data.
  for (double place = 0; positions.size() < tile_size;) {
    place = std::fmod(place + 0.6180339887498949, 1);
    positions.push_back(static_cast<size_t>(place * static_cast<double>(exact.size())));
  }
  return positions;
}

/// One tile of each input.
class SampleTile {
 public:
  template <class Word>
  SampleTile(const switched::SwitchedLaunch& launch, std::span<const Tensor* const> inputs, Word word)
      : launch_(launch) {
    for (size_t input = 0; input < inputs.size(); ++input) {
      const Tensor& whole = *inputs[input];
      Tensor& tile = tiles_.emplace_back(Tensor{{tile_size}, whole.dtype, Layout::flat, Words(tile_size)});
      for (size_t i = 0; i < tile_size; ++i)
        tile.words[i] = whole.layout == Layout::repeated ? whole.words[0] : word(input, i);
    }
  }

  [[nodiscard]] switched::Outcome run(const switched::Setting& setting) const {
    std::vector<const Tensor*> inputs;
    inputs.reserve(tiles_.size());
    for (const Tensor& tile : tiles_) inputs.push_back(&tile);
    return launch_.run(inputs, 1, 1, setting, {.count = 1});
  }

  [[nodiscard]] bool kernels_change(switched::Setting setting) const {
    const Doubles with = run(setting).values;
    setting.without_kernels = true;
    return total_miss(with, run(setting).values) > 0;
  }

 private:
  const switched::SwitchedLaunch& launch_;
  std::vector<Tensor> tiles_;
};

/// Values of both signs and many sizes.
uint32_t probe_word(DType dtype, size_t number) {
  if (is_integer(dtype)) return static_cast<uint32_t>(number);
  const auto size = static_cast<float>(std::ldexp(32 + number % 31, static_cast<int>(number % 33) - 21));
  return bits_of(number % 2 == 0 ? size : -size);
}

class Surveyor {
 public:
  Surveyor(const switched::SwitchedLaunch& launch, std::span<const Tensor* const> inputs,
           std::span<const size_t> positions, std::span<const double> exact, std::span<const double> device,
           switched::Setting start)
      : launch_(launch),
        inputs_(inputs),
        sample_(launch, inputs, [&](size_t input, size_t i) { return inputs[input]->words[positions[i]]; }),
        setting_(std::move(start)) {
    for (const size_t position : positions) {
      exact_.push_back(exact[position]);
      padding_.push_back(std::isnan(exact[position]) && std::isnan(device[position]));
    }
    values_ = values(setting_);
  }

  KernelSurvey survey() {
    const double error = total_miss(exact_, values_);
    switch_off_stages();
    switch_on_slight_arithmetic(error);
    const auto marked = [&](Marking marking) {
      switched::Setting setting = setting_;
      setting.marking = marking;
      return sample_.run(setting);
    };
    const auto probe = [&](size_t input, size_t i) { return probe_word(inputs_[input]->dtype, i + 100 * input); };
    return {setting_, leaders(),
            !sample_.kernels_change(setting_) && !SampleTile(launch_, inputs_, probe).kernels_change(setting_),
            !find_range_losses(launch_, marked, exact_, values_).empty()};
  }

 private:
  [[nodiscard]] Doubles values(const switched::Setting& setting) const {
    Doubles found = sample_.run(setting).values;
    for (size_t i = 0; i < found.size(); ++i) found[i] = padding_[i] ? NAN : found[i];
    return found;
  }

  [[nodiscard]] bool does_worse(const Doubles& trial) const {
    double before = 0;
    double after = 0;
    for (size_t i = 0; i < exact_.size(); ++i) {
      if (!std::isfinite(exact_[i]) || miss(exact_[i], values_[i]) >= ruined) continue;
      before += miss(exact_[i], values_[i]);
      after += miss(exact_[i], trial[i]);
    }
    return after > 2 * before + 1e-12;
  }

  /// From the last back, so that no later rounding hides what an earlier one does.
  void switch_off_stages() {
    const std::vector<Switch>& all = launch_.switches();
    for (auto each = all.rbegin(); each != all.rend(); ++each) {
      const bool store = each->kind == Switch::Kind::store;
      if (!each->in_kernel() || (!store && all.size() > most_tried_switches)) continue;
      setting_.off.push_back(*each);
      Doubles trial = values(setting_);
      if (!store && does_worse(trial)) {
        setting_.off.pop_back();
      } else {
        values_ = std::move(trial);
      }
    }
  }

  void switch_on_slight_arithmetic(double error) {
    for (const Switch& each : launch_.switches()) {
      switched::Setting trial = setting_;
      if (each.kind != Switch::Kind::arithmetic || std::erase(trial.off, each) == 0) continue;
      Doubles found = values(trial);
      if (total_miss(values_, found) > least_arithmetic_part * error) continue;
      setting_ = std::move(trial);
      values_ = std::move(found);
    }
  }

  [[nodiscard]] std::vector<Switch> leaders() const {
    std::map<size_t, std::vector<std::pair<double, Switch>>> effects;  // By step.
    switched::Setting setting = setting_;
    Doubles last = values_;
    for (const Switch& each : launch_.switches()) {
      if (std::erase(setting.off, each) == 0) continue;
      Doubles now = values(setting);
      if (each.in_kernel()) effects[each.step].emplace_back(total_miss(last, now), each);
      last = std::move(now);
    }
    std::vector<Switch> found;
    for (auto& [step, list] : effects) {
      const Switch final = list.back().second;
      std::erase_if(list, [](const auto& effect) { return effect.first == 0; });
      std::ranges::stable_sort(list, std::greater{}, &std::pair<double, Switch>::first);
      for (size_t i = 0; i < std::min(list.size(), most_leaders); ++i) found.push_back(list[i].second);
      if (list.empty()) found.push_back(final);
    }
    return found;
  }

  const switched::SwitchedLaunch& launch_;
  std::span<const Tensor* const> inputs_;
  SampleTile sample_;
  switched::Setting setting_;
  Doubles exact_;
  std::vector<bool> padding_;
  Doubles values_;  ///< Under `setting_`.
};

/// The error above which an element that has met a wrap stands out.
double outstanding_error(std::span<const double> exact, std::span<const double> plain,
                         std::span<const switched::Mark> marks) {
  double sum = 0;
  size_t count = 0;
  for (size_t i = 0; i < exact.size(); ++i) {
    if (marks[i] != 0 || !std::isfinite(exact[i])) continue;
    sum += miss(exact[i], plain[i]);
    ++count;
  }
  constexpr double always = 1.0 / 16;
  return count == 0 ? always : std::min(always, 8 * sum / static_cast<double>(count) + 0x1p-20);
}

}  // namespace

std::vector<RangeLoss> find_range_losses(const switched::SwitchedLaunch& launch, const MarkedRun& run,
                                         std::span<const double> exact, std::span<const double> plain) {
  std::vector<RangeLoss> losses;
  for (const Marking how : {Marking::range, Marking::wraps}) {
    const auto [values, marks] = run(how);
    const double least = how == Marking::wraps ? outstanding_error(exact, plain, marks) : 0;
    std::map<switched::Mark, std::vector<bool>> by_line;
    for (size_t i = 0; i < exact.size(); ++i) {
      if (marks[i] == 0 || !std::isfinite(exact[i])) continue;
      const double error = miss(exact[i], plain[i]);
      if (error <= least || (how == Marking::range && miss(exact[i], values[i]) > error / 2)) continue;
      by_line.try_emplace(marks[i], exact.size()).first->second[i] = true;
    }
    for (auto& [mark, elements] : by_line) losses.push_back({how, launch.line(mark), std::move(elements)});
  }
  return losses;
}

KernelSurvey survey_kernels(const switched::SwitchedLaunch& launch, std::span<const Tensor* const> inputs,
                            std::span<const double> exact, std::span<const double> device, switched::Setting start) {
  const std::vector<size_t> positions = sample_positions(exact, device, launch.pointwise());
  return Surveyor(launch, inputs, positions, exact, device, std::move(start)).survey();
}

}  // namespace sfpusim::explainer
