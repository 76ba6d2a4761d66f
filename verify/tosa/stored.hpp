// TOSA's check of tensors as they are stored: in a caller's memory, or in .npy files.
#pragma once

#include <optional>
#include <string>

#include "io/binary.hpp"
#include "verify/tosa/config.hpp"

namespace sfpusim::tosa {

/// The implementation must hold values of `type`. The other two are float64 for a float type, and else integers.
Outcome verify_stored(const Rule& rule, const DataType& type, const StoredTensor& reference,
                      const StoredTensor& implementation, const std::optional<StoredTensor>& bounds);

}  // namespace sfpusim::tosa
