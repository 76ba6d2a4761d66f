// Handing ttnn programs to python/sfpusim/program, in an interpreter that has ttnn.
#pragma once

#include <string>
#include <vector>

#include "cli/command.hpp"
#include "verify/program_run.hpp"

namespace sfpusim::cli {

/// Whether the words before a "--" make those after it another program's.
bool passes_words_on(const std::vector<std::string>& before);

/// Lets OP be a ttnn program. `shared` names those of the command's own options that a program takes too.
/// Without `run_program`, this process becomes the Python package's command of the same name.
Command with_programs(Command command, const std::vector<std::string>& shared = {},
                      const std::function<int(const Arguments&)>& run_program = {});

bool is_program(const std::string& op);

/// Where a program runs.
std::vector<Option> target_options();

/// The list of --arch, each once and under its full name. For a program "all" leaves Grayskull out.
std::vector<std::string> chips_from(const Arguments& arguments);

ProgramRun program_from(const Arguments& arguments);

/// Runs programs where the arguments say, and drops their output. With `explain`, the JSON has the causes too.
ProgramRunner program_runner(const Arguments& arguments, bool explain = false);

/// Runs one op on the card, if that interpreter has ttnn. The keys are `python`, `installed`, `version`, `ready` and
/// `problem`.
Json check_ttnn(const Arguments& arguments);

}  // namespace sfpusim::cli
