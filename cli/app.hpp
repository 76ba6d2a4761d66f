#pragma once

#include <string>
#include <vector>

namespace sfpusim::cli {

/// Runs the command line, given without the program's name, and returns the exit status.
int main(const std::vector<std::string>& words);

}  // namespace sfpusim::cli
