// Running traced cases again, with the kernels as they are now.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "verify/program_run.hpp"
#include "verify/trace/difference.hpp"

namespace sfpusim::trace {

enum class Status : uint8_t {
  same,
  within_budget,  ///< Something changed, as the trace's budget allows.
  updated,
  changed,  ///< With no budget, or in a way that none allows: a check that passed now fails.
  over_budget,
  error,  ///< The trace is damaged, or its case no longer runs.
};

/// "same", "within-budget", "updated", "changed", "over-budget", "error"
std::string_view name(Status status);

constexpr bool passed(Status status) { return status <= Status::updated; }

struct Replay {
  std::string path;
  Status status = Status::same;
  Difference difference;
  std::vector<std::string> over_budget;
  std::string error;
  double seconds = 0;
  std::vector<std::string> warnings;  ///< What its files leave in doubt.
};

struct ReplayOptions {
  /// Rewrite each trace that differs. A budget is never loosened: a trace that is over it stays as it is, and fails.
  bool update = false;
  std::string tt_metal;  ///< For SFPI kernels, as SfpiOptions has it.
  /// Runs in place of each trace's own case: a test that builds its case anew holds that to the trace.
  std::optional<Case> instead;
  ProgramRunner run_program;  ///< Without it, the trace of a program is an error.
};

/// Each path is a trace, or a folder to search for them. A bad trace is a Replay with Status::error; only a folder
/// with no traces, or cancelling, throws.
std::vector<Replay> replay(const std::vector<std::string>& paths, const ReplayOptions& options = {},
                           const Threads& host = {});

}  // namespace sfpusim::trace
