// Shortens the chains that run through a tile's rows, which cannot be folded.
#pragma once

#include <vector>

#include "sim/tensix/sfpu/dataflow/prune.hpp"

namespace sfpusim::sfpu {

/// What predicated writes leave in a register, where only a store needs it.
struct Merge {
  struct Write {
    NodeId test;
    NodeId value;
    bool inverted;  ///< It covers the lanes in which `test` is not negative.
  };

  NodeId result;
  NodeId first;  ///< What was there before.
  std::vector<Write> writes;
};

/// Makes one node of nodes that are equal, and of PRNG steps whose states nothing else reads. Takes the nodes of each
/// long Merge out of `live`, and returns those.
std::vector<Merge> shorten_chains(Pruned& pruned);

}  // namespace sfpusim::sfpu
