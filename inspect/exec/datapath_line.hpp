// The lines of `exec` that have a `stage`.
#pragma once

#include "inspect/exec/line.hpp"

namespace sfpusim {

void exec_datapath(ExecLine& line, Arch arch);

}  // namespace sfpusim
