// A user's own kernel, from SFPI source or an ELF file. docs/own-kernels.md describes it.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "arch/format.hpp"
#include "sim/program.hpp"

namespace sfpusim {

struct SfpiOptions {
  std::string init;  ///< C++ expressions.
  std::string call;
  std::vector<std::string> include_dirs;
  std::vector<std::string> defines;  ///< "NAME" or "NAME=VALUE".
  std::string tt_metal;              ///< Empty: look for a toolchain.
  std::string edited;                ///< If not empty, it is compiled in place of the file's text.
};

/// What tt-metal tells the compiler about the launch.
struct SfpiTarget {
  Arch arch = Arch::wormhole;
  bool fp32_dest = false;
  bool approx = false;
  DType input = DType::bfloat16;
};

struct SfpiKernel {
  Program program;
  bool old_headers = false;  ///< It needs a tt-metal from before 2026, whose copy into Dst flushes -0 and denormals.
};

/// The source of a kernel that is only calls of tt-metal's compute API. It is not a file.
inline constexpr std::string_view compute_api_source = "compute-api.h";

/// Compiles the source, or finds it in the cache, and captures its stream.
SfpiKernel compile_sfpi(const std::string& path, const SfpiOptions& options, const SfpiTarget& target);

/// Captures the stream of an ELF file built with the harness.
Program load_elf(const std::string& path, Arch arch);

/// The header that wraps a kernel.
inline constexpr std::string_view harness_name = "sfpusim_harness.h";
std::string_view harness_text();

}  // namespace sfpusim
