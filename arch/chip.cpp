#include "arch/chip.hpp"

#include "arch/names.hpp"
#include "arch/unqualified.hpp"

namespace sfpusim {
namespace {

constexpr std::string_view exact = "bit-exact where conformance vectors cover it";

// The cards are the e150 (12 x 9 cores), the n150 (8 x 8) and the p150 (13 x 10).
constexpr std::array<Chip, all_archs.size()> chips{{
    {Arch::grayskull, "grayskull", 64, 108, 1.202, false, false, "a model with stated assumptions"},
    {Arch::wormhole, "wormhole", 32, 64, 1.0, true, true, exact},
    {Arch::blackhole, "blackhole", 32, 130, 1.35, true, true, exact},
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
