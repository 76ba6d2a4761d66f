// Finding the SFPI compiler and tt-metal's headers, and the flags that tt-metal builds with.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "arch/chip.hpp"

namespace sfpusim::sfpi {

struct Toolchain {
  std::string found_by;            ///< "--tt-metal", "$TT_METAL_HOME" and so on.
  std::filesystem::path tt_metal;  ///< Empty if there is only a compiler.
  std::filesystem::path sfpi;      ///< Holds compiler/ and include/.
  std::filesystem::path driver;
  std::string driver_bytes;
};

/// $SFPUSIM_CACHE, or sfpusim under the user's cache folder. Empty if there is no such place.
std::filesystem::path cache_folder();

/// The environment with the newest ttnn that scripts/ttnn_env.py has put in the cache. Empty if there is none.
std::filesystem::path private_ttnn_environment();

/// Those to try, in order. `tt_metal` is the option's value. That, $TT_METAL_HOME or a tree around `source` is the only
/// one. Fails if the user named a place that has none.
std::vector<Toolchain> find_toolchains(const std::string& tt_metal, const std::filesystem::path& source = {});

/// What to tell someone for whom `find_toolchains` finds nothing.
inline constexpr std::string_view no_toolchain_advice =
    "no SFPI compiler was found: install ttnn and SFPI, name a tt-metal folder with --tt-metal or $TT_METAL_HOME, or "
    "run 'make toolchain' in sfpusim's source folder";

/// The folders to search for headers, those that exist.
std::vector<std::filesystem::path> include_folders(const Toolchain& toolchain, Arch arch);

/// Everything to build the harness with, include folders aside.
std::vector<std::string> compiler_flags(const Toolchain& toolchain, Arch arch);

/// Whether this is a driver that crashes as it starts, as the one in conda-forge's tt-metalium 0.59 does.
bool driver_crashes(const Toolchain& toolchain);

/// The driver to run. For one that crashes, it is a repaired copy made in `scratch`.
std::filesystem::path working_driver(const Toolchain& toolchain, const std::filesystem::path& scratch);

}  // namespace sfpusim::sfpi
