// The two kinds of node that the resolver adds of its own accord.
#pragma once

#include <memory>

#include "kernels/language/op.hpp"

namespace sfpusim::language {

/// A number that the host converts to `dtype` and the device broadcasts.
std::shared_ptr<const Procedure> make_scalar(double value, DType dtype, Release release);

/// The meaning itself, rounded once to the result's dtype.
std::shared_ptr<const Procedure> make_stand_in(Meaning meaning, TensorType type);

}  // namespace sfpusim::language
