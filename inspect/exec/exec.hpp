// The bare machine, driven by JSON lines. docs/exec.md has their formats.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "arch/chip.hpp"
#include "base/threads.hpp"

namespace sfpusim {

/// Each line of `text` as compact JSON, with its outputs computed. An error names `file_name` and the line.
std::vector<std::string> exec_lines(std::string_view text, const std::string& file_name, Arch default_arch,
                                    const Threads& host = {});

/// The same for a file. A line that names no chip runs on `arch`, or else on the chip in the file's name, or else on
/// Wormhole.
std::vector<std::string> exec_file(const std::string& path, std::optional<Arch> arch = {}, const Threads& host = {});

}  // namespace sfpusim
