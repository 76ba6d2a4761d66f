// A trace as a file. docs/traces.md describes the format.
#pragma once

#include <string>
#include <string_view>

#include "verify/program_run.hpp"
#include "verify/sweep/sweep.hpp"
#include "verify/trace/corrections.hpp"
#include "verify/trace/difference.hpp"

namespace sfpusim::trace {

/// The value of "format", near the start of every trace.
inline constexpr std::string_view format_name = "sfpusim-trace";

struct Trace {
  Case c;  ///< Its paths are as this process would open them. In the file they are relative to the file.
  Budget budget;
  Snapshot snapshot;
  size_t corrections = correction_count();  ///< Those that the program which recorded it had.
  std::vector<SweepRange> ranges;           ///< Of a sweep.
  ProgramRun program;                       ///< Of a program, whose `c` has only its checks.
};

Trace load(const std::string& path);

/// Replaces the file in one step.
void save(const std::string& path, const Trace& trace);

}  // namespace sfpusim::trace
