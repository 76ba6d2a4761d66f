// A user's own kernel, from SFPI source or an ELF file. docs/own-kernels.md describes it.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "sim/program.hpp"

namespace sfpusim {

struct SfpiOptions {
  std::string init;  ///< C++ expressions.
  std::string call;
  std::vector<std::string> include_dirs;
  std::vector<std::string> defines;  ///< "NAME" or "NAME=VALUE".
  std::string tt_metal;              ///< Empty: look for a toolchain.
};

/// Compiles the source, or finds it in the cache, and captures its stream.
Program compile_sfpi(const std::string& path, const SfpiOptions& options, Arch arch, bool fp32_dest, bool approx);

/// Captures the stream of an ELF file built with the harness.
Program load_elf(const std::string& path, Arch arch);

/// The header that wraps a kernel.
inline constexpr std::string_view harness_name = "sfpusim_harness.h";
std::string_view harness_text();

}  // namespace sfpusim
