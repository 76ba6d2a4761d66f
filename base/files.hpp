// Whole files. Every error names the path and the system's reason.
#pragma once

#include <initializer_list>
#include <string>
#include <string_view>

namespace sfpusim {

/// The bytes of a file or a pipe; "-" is standard input.
std::string read_file(const std::string& path);

/// UTF-8 with "\n" line ends, from text as any editor saves it: with a BOM, as UTF-16 or Windows-1252, with CRLF or
/// CR. No-break spaces and the typographic minus become their ASCII forms, and zero-width characters are dropped.
std::string plain_text(std::string_view bytes);

inline std::string read_text(const std::string& path) { return plain_text(read_file(path)); }

/// Writes `parts` one after another. The file is replaced in one step, so it is never seen partly written.
/// The hidden draft that a killed run leaves is removed by the next write to its folder.
void write_file(const std::string& path, std::initializer_list<std::string_view> parts);

/// Fails now, before a long run, if `write_file` could not create this path.
void require_writable(const std::string& path);

}  // namespace sfpusim
