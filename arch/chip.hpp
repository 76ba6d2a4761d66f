// What differs between the three chips, as data.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>

namespace sfpusim {

enum class Arch : uint8_t { grayskull, wormhole, blackhole };

inline constexpr std::array all_archs{Arch::grayskull, Arch::wormhole, Arch::blackhole};

struct Chip {
  Arch arch;
  std::string_view name;
  int lanes;          ///< Elements that one SFPU instruction covers.
  int default_cores;  ///< The compute grid of the common card.
  double clock_ghz;
  bool has_fp32_dest;         ///< Without it there are no 32-bit or unsigned tensors either.
  bool has_prng;              ///< A hardware generator in each lane.
  std::string_view standing;  ///< How far results can be trusted; every result repeats it.
};

const Chip& chip(Arch arch);
std::string_view name(Arch arch);
Arch parse_arch(std::string_view text);

}  // namespace sfpusim
