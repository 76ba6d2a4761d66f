// The wrong results that sfpusim has corrected, so that a replay can say which of them changed an older trace.
#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "verify/trace/difference.hpp"

namespace sfpusim::trace {

/// How many there are. A trace stores the number that the program which recorded it had.
size_t correction_count();

/// A sentence for each correction, after the first `known`, that bears on where the run first parts from `recorded`.
std::vector<std::string> corrections_behind(const Difference& difference, const Prepared& prepared,
                                            const Snapshot& recorded, const Snapshot& now, size_t known,
                                            const Threads& host);

}  // namespace sfpusim::trace
