// Handing ttnn programs to python/sfpusim/program, in an interpreter that has ttnn.
#pragma once

#include <string>
#include <vector>

#include "cli/command.hpp"

namespace sfpusim::cli {

/// Whether the words before a "--" make those after it another program's.
bool passes_words_on(const std::vector<std::string>& before);

/// Lets OP be a ttnn program. `shared` names those of the command's own options that a program takes too.
Command with_programs(Command command, const std::vector<std::string>& shared = {});

/// Runs one op on the card, if that interpreter has ttnn. The keys are `python`, `installed`, `version`, `ready` and
/// `problem`.
Json check_ttnn(const Arguments& arguments);

}  // namespace sfpusim::cli
