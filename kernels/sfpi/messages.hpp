// The compiler's messages, cut down to what the kernel's author needs.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>

namespace sfpusim::sfpi {

void replace_all(std::string& text, std::string_view from, std::string_view to);

/// Shortens the paths that start a line of the message.
std::string without_folder(const std::string& message, const std::filesystem::path& folder);

/// Whether the kernel and the headers before it give one name two meanings.
bool has_clash(std::string_view output);

/// Whether `output` is from a try that came nearer to compiling than `other`.
bool is_nearer(std::string_view output, std::string_view other);

/// A few dozen lines. The first is an error at a line of `source`, --init or --call, if the compiler names such a line,
/// even only as the caller of the header in which it found the error.
std::string own_mistake_first(std::string_view output, const std::string& source);

}  // namespace sfpusim::sfpi
