// The built-in ops.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "kernels/language/op_file.hpp"

namespace sfpusim {

/// Library files are named "builtin:log.op" in messages and in users' graphs.
inline constexpr std::string_view builtin_prefix = "builtin:";

/// The versions, in order, of the op that has this name or alias, or another name of the same function.
std::vector<const Definition*> versions_named(std::span<const Definition> definitions, std::string_view name);

/// The same, in kernels/library/. All versions of an op are in one file.
std::vector<const Definition*> builtin_versions(std::string_view name);

bool runs_on(const Definition& version, Arch arch);

/// Everything that an expression can call.
std::vector<std::string> callable_names();

/// The note in the Provenance of an op that no kernel computed.
inline constexpr std::string_view stand_in_note = "correctly rounded stand-in";

/// The message for a name that is not among `known`: what may have been meant, and how to run ttnn's other ops.
std::string unknown_op_text(const std::string& name, std::span<const std::string> known);

struct CatalogEntry {
  std::string name;
  std::string signature;
  std::vector<std::string> aliases;
  std::vector<std::string> doc;
  std::vector<Release> releases;
  std::vector<Arch> chips;
};

/// One entry for each op that has kernels, sorted by name.
std::vector<CatalogEntry> catalog();

/// The functions that have a golden but no kernel.
std::vector<std::string> stand_in_names();

}  // namespace sfpusim
