// The instructions that SFPLOADMACRO has scheduled and that are still counting down.
#pragma once

#include <array>
#include <optional>
#include <vector>

#include "sim/tensix/sfpu/instructions/machine.hpp"
#include "sim/tensix/sfpu/instructions/traits.hpp"

namespace sfpusim::sfpu {

/// Settles a decoded instruction's operands, and drops the mode bits that mean nothing.
Action action_for(Instruction in, const Site& site, Arch arch);

class MacroQueue {
 public:
  using Due = std::array<std::optional<Action>, 4>;  ///< By Unit.

  /// Schedules what the sequence of this SFPLOADMACRO asks for.
  void schedule(Machine& m, const Action& load);

  /// One cycle passes. Returns what runs on it. `issued` is whether the thread issued to the vector unit.
  Due tick(Machine& m, bool issued);

  [[nodiscard]] bool empty() const { return waiting_.empty(); }

  /// An instruction that will not run until the thread issues more, if there is one.
  [[nodiscard]] const Action* stuck(Machine& m) const;

  template <class Visit>
  void for_each_action(Visit visit) {
    for (Waiting& entry : waiting_) visit(entry.action);
  }

  bool operator==(const MacroQueue&) const = default;

 private:
  struct Waiting {
    Unit unit;
    uint32_t delay;
    Action action;

    bool operator==(const Waiting&) const = default;
  };

  std::vector<Waiting> waiting_;
};

}  // namespace sfpusim::sfpu
