// Text compiled into the program by cmake/embed.cmake.
#pragma once

#include <span>
#include <string_view>

namespace sfpusim {

struct EmbeddedFile {
  std::string_view name;  ///< Relative to its folder.
  std::string_view text;
};

/// kernels/library/.
std::span<const EmbeddedFile> library_files();

/// kernels/harness/.
std::span<const EmbeddedFile> harness_files();

}  // namespace sfpusim
