// Other settings under which the same case could run.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "verify/run.hpp"

namespace sfpusim::explainer {

struct Change {
  std::string text;  ///< As a user would make it: "--release 2024-03".
  std::function<void(Case&)> apply;
};

Change both(const Change& a, const Change& b);

/// Oldest first. One that resolves to the same versions as the case's own release is left out.
std::vector<Change> other_releases(const Prepared& prepared);

std::vector<Change> other_chips(const Prepared& prepared);

/// Highest first, down to `lowest`. None if nothing in the graph could multiply on the FPU.
std::vector<Change> other_fidelities(const Prepared& prepared, Fidelity lowest);

/// The lowest fidelity of any multiply.
Fidelity fidelity_in_use(const Prepared& prepared);

/// Asks for a 32-bit Dst, or takes that request back. None if it would change no launch.
std::optional<Change> other_dest_width(const Prepared& prepared);

/// None if no kernel consults the mode.
std::optional<Change> other_approximate_mode(const Prepared& prepared);

struct Trial {
  Prepared prepared;
  Result result;
};

/// None if the change is refused, as when a chip or a release lacks a dtype.
std::optional<Trial> try_change(const Prepared& prepared, const Change& change, const Threads& host);

}  // namespace sfpusim::explainer
