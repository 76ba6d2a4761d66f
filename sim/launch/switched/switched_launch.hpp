// A launch, run with some of its switches off. With all of them on it gives the device's Dst.
#pragma once

#include <span>
#include <vector>

#include "sim/launch/plan.hpp"
#include "sim/launch/switched/roles.hpp"

namespace sfpusim::switched {

/// The positions of a tile that a kernel stores to.
struct Coverage {
  Line store;  ///< Its first.
  std::vector<bool> stored;
};

/// Every reader waits for its operands. Copies and FPU steps must be switched on in the order of `switches`.
class SwitchedLaunch {
 public:
  explicit SwitchedLaunch(Launch launch);

  [[nodiscard]] const Launch& launch() const { return plan_.launch; }
  [[nodiscard]] bool pointwise() const { return plan_.stateless; }

  /// In the order of the data.
  [[nodiscard]] const std::vector<Switch>& switches() const { return switches_; }
  [[nodiscard]] const Line& line(Mark mark) const { return lines_[mark - 1]; }
  /// For each kernel that stores anything.
  [[nodiscard]] std::vector<Coverage> coverage() const;

  /// The inputs are as for Executable::run.
  [[nodiscard]] Outcome run(std::span<const Tensor* const> inputs, size_t tiles, int cores, const Setting& setting,
                            const Threads& host = {}) const;

 private:
  class Group;

  /// A copy or an FPU step, with its switches.
  struct StepSwitches {
    size_t step = 0;
    std::array<size_t, 2> unpack{Role::no_switch, Role::no_switch};
    size_t fpu = Role::no_switch;
  };

  void add_switches(const TileAction& action, size_t step);

  LaunchPlan plan_;
  Schedule schedule_;  ///< Unoptimised, so that each instruction can be told from the next.
  std::vector<Switch> switches_;
  std::vector<Line> lines_;
  std::vector<StepSwitches> steps_;
  std::vector<std::vector<Role>> first_roles_;  ///< For each pass.
  std::vector<std::vector<Role>> later_roles_;
};

}  // namespace sfpusim::switched
