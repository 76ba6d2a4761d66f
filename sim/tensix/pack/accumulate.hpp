// The additions with which L1 takes a packer's output into what it holds.
#pragma once

#include <cstdint>
#include <span>

namespace sfpusim::tensix::packing {

/// Signed integers have a sign and a magnitude. A sticky one, once it has saturated, stays so, as an infinity does.
enum class L1Sum : uint8_t { none, fp32, bf16, fp16, int32, sticky_int32, sticky_int8, uint8 };

/// Adds `bytes`, a whole number of words, to those at `l1`. With `none` it replaces them.
void accumulate(L1Sum sum, std::span<const uint8_t> bytes, uint8_t* l1);

}  // namespace sfpusim::tensix::packing
