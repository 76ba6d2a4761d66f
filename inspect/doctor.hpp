// What sfpusim finds on this machine.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "arch/chip.hpp"

namespace sfpusim {

struct ToolchainCheck {
  std::string found_by;
  std::string tt_metal;  ///< Empty if there is only a compiler.
  std::string compiler;
  std::string version;
  bool driver_crashes = false;  ///< As installed. sfpusim then runs a repaired copy.
  /// For building an .elf with the harness.
  std::map<Arch, std::vector<std::string>> flags;
};

struct Checkup {
  std::string simd;
  int threads = 0;
  std::string cache;
  std::optional<ToolchainCheck> toolchain;
  std::string problem;  ///< Why SFPI source cannot be run. Empty if a small kernel was built and captured.
};

/// `tt_metal` is as in SfpiOptions. Fails only if that names a place with no toolchain.
Checkup check_installation(const std::string& tt_metal);

}  // namespace sfpusim
