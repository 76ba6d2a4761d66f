// Reading what `part_text` writes.
#pragma once

#include "verify/sweep/sweep.hpp"

namespace sfpusim {

/// Refuses a file that is not a part, is of a later format, or is damaged.
Sweep parse_part(const PartFile& file);

}  // namespace sfpusim
