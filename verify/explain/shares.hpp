// The rule by which rungs make causes, for ops and for programs alike.
#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <vector>

namespace sfpusim::explainer {

/// A rung that takes back this much of the loss is reported with the one whose error it takes back.
inline constexpr double cancelling_share = -0.1;

struct RungShare {
  double share = 0;              ///< Signed.
  size_t likeness = 0;           ///< Rungs with the same number are one cause.
  std::optional<size_t> undoes;  ///< The earlier rung whose error it takes back, if that is known.
};

struct RungGroup {
  double share = 0;           ///< From 0 to 1, if the rungs' shares add up to 1.
  std::vector<size_t> rungs;  ///< The leading one, then the others by size.
};

/// Largest first. A group that takes loss back joins the largest before it.
std::vector<RungGroup> gather_rungs(std::span<const RungShare> rungs);

}  // namespace sfpusim::explainer
