// A Python process that keeps ttnn open on the card, and runs one op after another for this one.
#pragma once

#include <span>
#include <string>
#include <string_view>

#include "sim/launch/graph.hpp"

namespace sfpusim::language {

/// The interpreter that was asked for, or, if that has no ttnn and the user did not name it, the one that
/// scripts/ttnn_env.py made. Fails if there is none.
std::string ttnn_interpreter();

/// What the card counted for one op, from its launches' start to their end.
struct CardCount {
  double cycles = 0;
  size_t launches = 0;
};

struct TtnnAnswer {
  Array values;
  CardCount count;
};

/// `request` is a line of `ttnn_request`. python/sfpusim/program/op.py is the other end. Calls from several threads
/// take turns.
TtnnAnswer run_in_ttnn(std::string_view board, const std::string& request, std::span<const Array> operands,
                       const TensorType& result);

}  // namespace sfpusim::language
