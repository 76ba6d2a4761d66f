// A ttnn program to run on the card. Only the command can start one, so others are handed a ProgramRunner.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "verify/json.hpp"

namespace sfpusim {

/// What decides a program's results, apart from the ttnn that runs it.
struct ProgramRun {
  std::string path;
  std::vector<std::string> arguments;
  std::string arch;  ///< A chip or a board.
  Checks checks;
  bool round_inputs = false;
  bool ignore_hazards = false;
  std::string dispatch;  ///< May be empty.
};

/// Gives the JSON of `run PROGRAM.py`.
using ProgramRunner = std::function<Json(const ProgramRun&)>;

}  // namespace sfpusim
