// How a run differs from its trace, and whether it keeps to a budget.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "verify/trace/snapshot.hpp"

namespace sfpusim::trace {

struct SampleChange {
  size_t index = 0;
  std::string before;
  std::string after;
};

struct TensorChange {
  std::string site;
  std::string what;  ///< Such as "its values changed", or "it is new".
  std::vector<SampleChange> samples;
};

struct FigureChange {
  std::string name;
  double before = 0;
  double after = 0;
  bool changed = false;  ///< By more than the hosts' maths libraries can account for.
};

struct Difference {
  Subject subject = Subject::op;
  std::optional<TensorChange> input;   ///< The first that differs.
  std::optional<TensorChange> launch;  ///< The first whose values differ, or failing that, whose cycles do.
  size_t launch_number = 0;            ///< Counted from 1.
  std::optional<TensorChange> output;
  std::vector<FigureChange> figures;  ///< Each metric and the cycles, changed or not.
  std::vector<std::string> others;    ///< The verdict, diagnostics and kernels' releases, where they changed.
  std::vector<std::string> tools;     ///< Those that are not the recorded ones, which is no difference in itself.

  [[nodiscard]] bool any() const;
};

Difference difference(const Snapshot& before, const Snapshot& after);

/// With any limit set, a trace lets bits change.
struct Budget {
  std::optional<double> pcc;     ///< At least.
  std::optional<double> ulp;     ///< At most.
  std::optional<double> cycles;  ///< At most: per tile, or for a program in all.

  [[nodiscard]] bool empty() const { return !pcc && !ulp && !cycles; }
  /// Refuses an unknown name, or a limit that no run could meet.
  void set(std::string_view name, double limit);
};

/// A sentence for each limit that `now` breaks. PCC and ULP leave out NaNs and infinities, so either limit also
/// allows no more mismatches of those than were `recorded`.
std::vector<std::string> over_budget(const Budget& budget, const Snapshot& recorded, const Snapshot& now);

}  // namespace sfpusim::trace
