// Where a block's loads and stores are likely to go: where they would go now.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "sim/riscv/hart.hpp"

namespace sfpusim::riscv {

/// One for each word, for a hart that is about to run them at `pc`. A wrong one may cost time, and nothing else.
std::vector<uint32_t> likely_addresses(const Hart& hart, uint32_t pc, std::span<const uint32_t> words);

}  // namespace sfpusim::riscv
