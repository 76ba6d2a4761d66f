// Matching a call to a definition: which version runs, and which argument is which.
#pragma once

#include <span>
#include <vector>

#include "kernels/language/resolve/frame.hpp"

namespace sfpusim::language {

/// The versions that the chip has, in the order in which they are tried: back from `release`, then forward from it.
std::vector<const Definition*> by_preference(std::span<const Definition* const> versions, Arch arch, Release release);

/// What a result must say when this version runs for these settings; usually nothing.
std::string version_note(const Definition& version, const OpSettings& settings);

/// A function as a definition with a meaning and no steps.
Definition definition_of(const Function& function);

bool has_parameter(const Definition& definition, const std::string& name);

/// The arguments by name, without defaults. Keywords that any call may take, such as `fidelity`, go to `config`.
Names bind_arguments(const Definition& definition, const Call& call, Config& config);

/// A fault in a call. The library's own positions would mean nothing to a user, so only theirs are given.
[[noreturn]] void fail_call(const Call& call, std::string_view message);

}  // namespace sfpusim::language
