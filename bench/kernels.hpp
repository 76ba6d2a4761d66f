// The instruction streams that are timed, and their inputs.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "kernels/language/op.hpp"

namespace sfpusim::bench {

/// It reads tile 0 of a 32-bit Dst and writes tile 1, so that it can run again and again on the same inputs.
struct Kernel {
  std::string name;
  std::shared_ptr<const Program> program;
};

/// The program of the conformance vector `kernel/log_poly_fp32`, over a whole tile.
Kernel log_kernel(Arch arch);

/// A built-in op or a user's file, for fp32. It must be one launch with one SFPU program.
Kernel kernel_of(const OpSource& source, Arch arch);

/// Ten built-in kernels that differ in their mix of instructions.
std::vector<Kernel> built_in_kernels(Arch arch);

/// The fp32 kernels for this chip that ttsim accepts, from a list like tests/data/upstream-kernels/expected.jsonl.
/// With `names`, only those.
std::vector<Kernel> listed_kernels(const std::string& path, const std::vector<std::string>& names,
                                   const std::string& tt_metal, Arch arch);

enum class Inputs : uint8_t {
  ordinary,  ///< Uniform in (-4, 4).
  all,       ///< Every sign, exponent and top seven fraction bits in order, as in a sweep: zeros and NaNs too.
};

/// 64 tiles of distinct fp32 words.
std::vector<uint32_t> input_words(Inputs kind);

}  // namespace sfpusim::bench
