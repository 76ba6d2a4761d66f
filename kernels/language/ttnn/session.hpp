// A Python process that keeps ttnn open on the card, and runs one op after another for this one.
#pragma once

#include <span>
#include <string>

#include "arch/chip.hpp"
#include "sim/launch/graph.hpp"

namespace sfpusim::language {

/// The interpreter that was asked for, or, if that has no ttnn and the user did not name it, the one that
/// scripts/ttnn_env.py made. Fails if there is none.
std::string ttnn_interpreter();

/// `request` is a line of `ttnn_request`. python/sfpusim/program/op.py is the other end. Calls from several threads
/// take turns.
Array run_in_ttnn(Arch arch, const std::string& request, std::span<const Array> operands, const TensorType& result);

}  // namespace sfpusim::language
