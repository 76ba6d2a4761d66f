#include "arch/chip.hpp"

#include "base/names.hpp"
#include "base/unqualified.hpp"

namespace sfpusim {
namespace {

constexpr std::string_view exact = "bit-exact where conformance vectors cover it";

// The cards are the e150 (12 x 9 cores), the n150 (8 x 8) and a p150 before firmware 19.5 (13 x 10).
constexpr std::array<Chip, all_archs.size()> chips{{
    {.arch = Arch::grayskull,
     .name = "grayskull",
     .lanes = 64,
     .default_cores = 108,
     .clock_ghz = 1.202,
     .has_fp32_dest = false,
     .has_prng = false,
     .standing = "a model with stated assumptions"},
    {.arch = Arch::wormhole,
     .name = "wormhole",
     .lanes = 32,
     .default_cores = 64,
     .clock_ghz = 1.0,
     .has_fp32_dest = true,
     .has_prng = true,
     .standing = exact},
    {.arch = Arch::blackhole,
     .name = "blackhole",
     .lanes = 32,
     .default_cores = 130,
     .clock_ghz = 1.35,
     .has_fp32_dest = true,
     .has_prng = true,
     .standing = exact},
}};

}  // namespace

const Chip& chip(Arch arch) { return chips.at(static_cast<size_t>(arch)); }

std::string_view name(Arch arch) { return chip(arch).name; }

Arch parse_arch(std::string_view text) {
  return parse_name<Arch>(unqualified(text), "chip", "grayskull, wormhole, blackhole",
                          {{"grayskull", Arch::grayskull},
                           {"gs", Arch::grayskull},
                           {"e75", Arch::grayskull},
                           {"e150", Arch::grayskull},
                           {"wormhole", Arch::wormhole},
                           {"wormhole_b0", Arch::wormhole},
                           {"wh", Arch::wormhole},
                           {"n150", Arch::wormhole},
                           {"n300", Arch::wormhole},
                           {"blackhole", Arch::blackhole},
                           {"bh", Arch::blackhole},
                           {"p100", Arch::blackhole},
                           {"p150", Arch::blackhole},
                           {"p300", Arch::blackhole}});
}

}  // namespace sfpusim
