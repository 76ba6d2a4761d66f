// The rules on which instructions may follow one another, or share a cycle.
#pragma once

#include <optional>

#include "sim/tensix/sfpu/pipeline/load_macro.hpp"
#include "sim/tensix/sfpu/pipeline/timeline.hpp"

namespace sfpusim::sfpu {

inline constexpr int first_template_vd = 12;

/// What the thread issued to the vector unit.
struct Issued {
  Action action;
  bool is_template = false;        ///< It was stored for load macros to use, and did not run.
  bool switched_backdoor = false;  ///< It changed DISABLE_BACKDOOR_LOAD.

  bool operator==(const Issued&) const = default;
};

void report_hazard(Machine& m, const Site& site, std::string_view subject, const Site& related, std::string message);

/// If not, the functions below would do nothing with it as `before`.
bool constrains_next(const Issued& issued, Arch arch);

// `before` issued on the cycle before `next`.

Issue::Stall stall_for(const Issued& before, const Action& next, Arch arch);
void check_sequence(Machine& m, const Issued& before, const Issued& next);
/// Wormhole runs whatever follows an SFPSWAP template twice.
bool repeats_next(const Issued& before, Arch arch);

/// `running` is what each sub-unit does on this cycle, and `swap` a scheduled SFPSWAP from the cycle before.
void check_side_by_side(Machine& m, const MacroQueue::Due& running, const std::optional<Action>& swap);

}  // namespace sfpusim::sfpu
