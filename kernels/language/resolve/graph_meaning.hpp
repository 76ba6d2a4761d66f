#pragma once

#include <optional>

#include "kernels/language/op.hpp"

namespace sfpusim::language {

/// What the graph's steps mean together, each composite by its own meaning. None if a step that matters has none.
std::optional<Meaning> graph_meaning(const Op& op);

}  // namespace sfpusim::language
