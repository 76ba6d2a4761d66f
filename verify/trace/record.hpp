// Recording a regression trace.
#pragma once

#include <string>
#include <vector>

#include "verify/program_run.hpp"
#include "verify/sweep/sweep.hpp"
#include "verify/trace/difference.hpp"

namespace sfpusim::trace {

struct Recording {
  std::string path;
  Result result;  ///< Only of a single case.
  Budget budget;
  std::vector<std::string> over_budget;  ///< If there are any, the trace will fail its replay.
  std::vector<std::string> data_files;   ///< Written beside the trace.
  Snapshot snapshot;
};

/// Runs the case and writes its trace to `path`, whatever the verdict. Values that no file holds, being in memory or
/// from a pipe, go into the trace if they are few, and otherwise into .npy files beside it.
Recording record(const Case& c, const std::string& path, const Budget& budget = {}, const Threads& host = {});

Recording record_sweep(Case c, const std::vector<SweepRange>& ranges, const std::string& path,
                       const Budget& budget = {}, const Threads& host = {});

Recording record_program(const ProgramRun& program, const ProgramRunner& runner, const std::string& path,
                         const Budget& budget = {});

/// The files of tensors that a case reads.
std::vector<std::string> data_files_of(const Case& c);

}  // namespace sfpusim::trace
