// A launch with every stage off, and then with one more switched on at a time, in the order of the data.
#include <algorithm>

#include "base/error.hpp"
#include "verify/explain/exact.hpp"
#include "verify/explain/kernel_survey.hpp"
#include "verify/explain/launch_run.hpp"
#include "verify/explain/loss.hpp"

namespace sfpusim::explainer {
namespace {

using switched::Switch;
using switched::SwitchedLaunch;

/// Two unrelated numbers, pi / 2 and -e, for registers that nothing sets.
constexpr std::array<uint32_t, 2> register_fillers{0x3fc9'0fdb, 0xc02d'f854};

bool mentions(const Meaning& meaning, size_t argument) {
  if (meaning.kind == Meaning::Kind::argument) return meaning.argument == argument;
  return std::ranges::any_of(meaning.operands, [&](const Meaning& operand) { return mentions(operand, argument); });
}

bool is_input(FpuOperand source, size_t input) {
  return source.kind == FpuOperand::Kind::input && static_cast<size_t>(source.index) == input;
}

bool reads(const LaunchStep& step, size_t input) {
  const bool copies = step.kind == LaunchStep::Kind::copy || step.kind == LaunchStep::Kind::copy_via_src;
  return step.kind != LaunchStep::Kind::sfpu && (is_input(step.a, input) || (!copies && is_input(step.b, input)));
}

/// Elements whose error an experiment has traced to something other than the kernel's method.
struct Claim {
  Reason reason;
  std::vector<bool> elements;  ///< Row-major.
};

class SwitchStudy {
 public:
  SwitchStudy(const LaunchRun& run, const Launch& clean, Departures& departures)
      : run_(run), info_(run.node.info), departures_(departures), clean_(clean), launch_(clean), dst_(run.dst(clean)) {
    for (const Switch& each : launch_.switches()) {
      if (!each.in_kernel()) setting_.off.push_back(each);
    }
  }

  void add_all() {
    add_unpacked_operands();
    std::vector<UnroundedLaunch::Number> numbers = unround_scalars();
    std::optional<SwitchedLaunch> unrounded;
    if (info_.unrounded) {
      Launch other = clean_;
      other.steps = info_.unrounded->launch.steps;
      unrounded.emplace(std::move(other));
      numbers.insert(numbers.end(), info_.unrounded->numbers.begin(), info_.unrounded->numbers.end());
    }
    add_all_off(unrounded ? *unrounded : launch_);
    if (!numbers.empty()) add_rounded_numbers(numbers);
    add_switches();
  }

 private:
  /// Those that only the doubles' own rounding sets apart from the last rung's stay as they are.
  [[nodiscard]] Values switched_values(const SwitchedLaunch& launch) const {
    Doubles values = run_.run(launch, setting_).values;
    const Values& last = departures_.last();
    for (size_t i = 0; i < last.size(); ++i) {
      double& value = values[run_.position(i)];
      if (last[i] != 0 && value != 0 && is_noise(last[i], value)) value = last[i];
    }
    return run_.row_major(std::move(values));
  }

  /// An operand that takes one route is unpacked first, under the exact meaning. So no kernel is blamed for what it
  /// would do to a value that it never gets.
  void add_unpacked_operands() {
    std::vector<Values> operands = run_.node.operands;
    bool changed = false;
    for (size_t i = 0; i < operands.size() && info_.meaning; ++i) {
      const auto reader = [&](const LaunchStep& step) { return reads(step, i); };
      if (!mentions(*info_.meaning, i) || std::ranges::count_if(clean_.steps, reader) != 1) continue;
      std::erase_if(setting_.off, [&](const Switch& each) {
        const LaunchStep& step = clean_.steps[each.step];
        return each.kind != Switch::Kind::fpu && is_input(each.kind == Switch::Kind::unpack_a ? step.a : step.b, i);
      });
      Tensor unpacked = run_.device().unpacked(i, *run_.node.inputs[i], run_.host());
      if (unpacked.words == run_.node.inputs[i]->words) continue;
      operands[i] = device_value(std::move(unpacked), run_.host()).values;
      changed = true;
    }
    if (!changed) return;
    departures_.add(RoundingSite::unpacker, unpack_reason(clean_.fp32_dest), run_.dst_format(),
                    Evaluation(*info_.meaning, operands, run_.shape()).all(run_.host()));
  }

  /// A scalar that the meaning takes as an argument has had its rung already. The others are constants of it.
  std::vector<UnroundedLaunch::Number> unround_scalars() {
    std::vector<UnroundedLaunch::Number> numbers;
    for (const auto& [input, exact] : run_.node.scalars) {
      const double rounded = run_.node.operands[input][0];
      if ((info_.meaning && mentions(*info_.meaning, input)) || !std::islessgreater(exact, rounded)) continue;
      setting_.scalars[input] = exact;
      numbers.push_back({"it", exact, rounded});
    }
    return numbers;
  }

  void add_rounded_numbers(std::span<const UnroundedLaunch::Number> numbers) {
    setting_.scalars.clear();
    const Values values = switched_values(launch_);
    bool reaches_pole = false;
    for (size_t i = 0; i < values.size(); ++i)
      reaches_pole |= !std::isfinite(values[i]) && std::abs(departures_.last()[i]) < 0x1p127;
    departures_.add(RoundingSite::known, rounded_numbers_reason(numbers, reaches_pole), run_.dst_format(), values);
  }

  void add_all_off(const SwitchedLaunch& launch) {
    const Values exact = departures_.last();
    const Reason formula{
        CauseKind::formula,
        fmt::format("Even with nothing rounded, the steps of {} do not compute what it means.", info_.op)};
    if (run_.device().schedule().code == nullptr) {
      return departures_.add(RoundingSite::known, formula, run_.dst_format(), switched_values(launch));
    }
    KernelSurvey survey = survey_kernels(launch, run_.inputs(), run_.in_tiles(exact), run_.in_tiles(dst_), setting_);
    setting_ = std::move(survey.ideal);
    leaders_ = std::move(survey.leaders);
    const Values ideal = switched_values(launch);
    if (survey.idle) return departures_.add(RoundingSite::known, formula, run_.dst_format(), ideal);

    std::vector<Claim> claims = unstored_claims(exact, ideal);
    if (std::optional<Claim> stale = stale_claim()) claims.push_back(std::move(*stale));
    if (survey.loses_range) add_range_claims(launch, exact, ideal, claims);
    const auto up_to = [&](size_t granted) {
      if (claims.empty()) return Values(ideal);
      return tabulate(ideal.shape(), run_.host(), [&](size_t i) {
        const auto first = std::ranges::find_if(claims, [&](const Claim& claim) { return claim.elements[i]; });
        return first == claims.end() || first < claims.begin() + static_cast<ptrdiff_t>(granted) ? ideal[i] : exact[i];
      });
    };
    departures_.add(RoundingSite::kernel,
                    {CauseKind::approximation,
                     fmt::format("The kernel of {} only approximates its function: the error is there before the "
                                 "result is rounded.",
                                 info_.op)},
                    run_.dst_format(), up_to(0));
    for (size_t i = 0; i < claims.size(); ++i) {
      departures_.add(RoundingSite::known, claims[i].reason, run_.dst_format(), up_to(i + 1));
    }
  }

  /// Two kernels may each do a part of a tile, so the places that one of them leaves out must be the worse for it.
  [[nodiscard]] std::vector<Claim> unstored_claims(const Values& exact, const Values& ideal) const {
    std::vector<Claim> claims;
    const std::vector<switched::Coverage> kernels = launch_.coverage();
    for (const auto& [store, stored] : kernels) {
      const auto count = static_cast<size_t>(std::ranges::count(stored, true));
      if (count == tile_size) continue;
      Claim claim{unstored_reason(store, count), std::vector<bool>(exact.size())};
      std::array<double, 2> errors{};
      std::array<double, 2> sizes{};
      for (size_t i = 0; i < exact.size(); ++i) {
        const bool missed = claim.elements[i] = !stored[run_.position(i) % tile_size];
        errors[missed ? 1 : 0] += relative_error(exact[i], ideal[i], DType::float32);
        sizes[missed ? 1 : 0] += 1;
      }
      if (kernels.size() == 1 || errors[1] * sizes[0] >= 2 * errors[0] * sizes[1]) claims.push_back(std::move(claim));
    }
    return claims;
  }

  [[nodiscard]] std::optional<Claim> stale_claim() const {
    Launch fresh = clean_;
    fresh.after.clear();
    std::optional<Reason> reason =
        diagnosed(Executable(fresh), Diagnostic::Kind::uninitialized, CauseKind::stale_state,
                  "The result changes with what an earlier op left in a register that this kernel never sets");
    if (!reason) return std::nullopt;
    Claim claim{std::move(*reason), std::vector<bool>(dst_.size())};
    for (const uint32_t filler : register_fillers) {
      const Values other = run_.dst(fresh, {.interlocked = true, .unset_registers = filler});
      for (size_t i = 0; i < dst_.size(); ++i) claim.elements[i] = claim.elements[i] || !same_value(other[i], dst_[i]);
    }
    return claim;
  }

  void add_range_claims(const SwitchedLaunch& launch, const Values& exact, const Values& ideal,
                        std::vector<Claim>& claims) const {
    const auto marked = [&](switched::Marking marking) {
      switched::Setting setting = setting_;
      setting.marking = marking;
      return run_.run(launch, setting);
    };
    for (const RangeLoss& loss : find_range_losses(launch, marked, run_.in_tiles(exact), run_.in_tiles(ideal))) {
      Claim& claim =
          claims.emplace_back(Claim{range_loss_reason(loss.how, loss.line), std::vector<bool>(exact.size())});
      for (size_t i = 0; i < exact.size(); ++i) {
        const auto is_finite = [&](const Values& operand) { return std::isfinite(operand[i]); };
        claim.elements[i] = loss.elements[run_.position(i)] && std::ranges::all_of(departures_.operands(), is_finite);
      }
    }
  }

  /// A kernel's lesser switches go on with the leader before them, or with its first.
  void add_switches() {
    std::vector<Switch> stages;
    for (const Switch& each : launch_.switches()) {
      if (std::ranges::find(setting_.off, each) != setting_.off.end()) stages.push_back(each);
    }
    const auto leads = [&](const Switch& each) {
      return !each.in_kernel() || std::ranges::find(leaders_, each) != leaders_.end();
    };
    for (auto first = stages.begin(); first != stages.end();) {
      const auto leader = std::find_if(first, stages.end() - 1, leads);
      const auto end = std::find_if(leader + 1, stages.end(),
                                    [&](const Switch& each) { return leads(each) || each.step != leader->step; });
      const std::optional<Values> inner_before = inner_values(*leader);
      setting_.off.assign(end, stages.end());
      const std::optional<Values> inner_after = inner_values(*leader);
      const Values values = end == stages.end() ? dst_ : switched_values(launch_);
      RoundingSite place = leader->kind == Switch::Kind::fpu ? RoundingSite::fpu : RoundingSite::unpacker;
      if (leader->in_kernel()) place = RoundingSite::rounding;
      departures_.add(
          place, switch_reason(*leader, clean_), run_.dst_format(), values,
          inner_before && inner_after ? std::optional(std::pair(*inner_before, *inner_after)) : std::nullopt);
      first = end;
    }
    // With no switch, only the noise of doubles is left.
    departures_.add(RoundingSite::rounding, {CauseKind::dst_rounding, "Dst holds no more than float32."},
                    run_.dst_format(), dst_);
  }

  /// The tile that a copy or an FPU step writes, if more steps follow it.
  [[nodiscard]] std::optional<Values> inner_values(const Switch& stage) const {
    if (stage.in_kernel() || stage.step + 1 == clean_.steps.size()) return std::nullopt;
    switched::Setting setting = setting_;
    setting.last_step = stage.step;
    return run_.row_major(run_.run(launch_, setting).values);
  }

  const LaunchRun& run_;
  const NodeInfo& info_;
  Departures& departures_;
  const Launch& clean_;
  SwitchedLaunch launch_;
  Values dst_;  ///< With every switch on.
  switched::Setting setting_;
  std::vector<Switch> leaders_;
};

}  // namespace

void add_switched_departures(const LaunchRun& run, const Launch& clean, Departures& departures) {
  SwitchStudy(run, clean, departures).add_all();
}

}  // namespace sfpusim::explainer
