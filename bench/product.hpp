// Timing whole commands, as a user would start them.
#pragma once

#include <string>
#include <vector>

namespace sfpusim::bench {

struct CommandTime {
  std::string name;
  std::string command;
  double elements = 0;  ///< 0 if it has none.
  double seconds = 0;   ///< On the wall: the median, unless it is too long to repeat.
  double cpu_seconds = 0;
  double megabytes = 0;  ///< The most memory that was resident.
};

inline constexpr std::string_view sweep_name = "sweep";
inline constexpr std::string_view short_sweep_name = "sweep of 10 M";
inline constexpr std::string_view long_run_name = "10 M elements";

/// Runs the program at `sfpusim`: starting and stopping, one tile, the logit case, 1 M to 100 M elements, and sweeps
/// of 10 M and of every fp32.
std::vector<CommandTime> time_commands(const std::string& sfpusim, int threads, int rounds);

}  // namespace sfpusim::bench
