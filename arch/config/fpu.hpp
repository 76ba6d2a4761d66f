// The configuration of the matrix unit.
#pragma once

#include "arch/config/field.hpp"

namespace sfpusim::config::fpu {

/// Where the format of a Src register comes from.
struct SrcFormat {
  Field configured;
  Field overridden;
  Field override_value;
  ThreadField not_implied;  ///< Unless it is set, Blackhole takes the format that the unpacker left with the bank.
};

inline constexpr SrcFormat src_a_format{
    .configured = {{1, 0x1e'0000}, {1, 0x1e'0000}},
    .overridden = {{0, 0x10}, {0, 0x10}},
    .override_value = {{0, 0xf}, {0, 0xf}},
    .not_implied = {{}, {2, 0x1}},
};
inline constexpr SrcFormat src_b_format{
    .configured = {{1, 0x1e0'0000}, {1, 0x1e0'0000}},
    .overridden = {{0, 0x200}, {0, 0x200}},
    .override_value = {{0, 0x1e0}, {0, 0x1e0}},
    .not_implied = {{}, {3, 0x1}},
};

inline constexpr Field stochastic_rounding{{1, 0x1}, {1, 0x1}};
inline constexpr Field fp32_dst{{1, 0x2000'0000}, {1, 0x2000'0000}};
inline constexpr Field int8_math{{1, 0x8000'0000}, {1, 0x8000'0000}};
inline constexpr Field keeps_denormals{{2, 0x1}, {2, 0x1}};      ///< ALU_ACC_CTRL_Zero_Flag_disabled_src.
inline constexpr Field reads_undefined_dst{{2, 0x2}, {2, 0x2}};  ///< ALU_ACC_CTRL_Zero_Flag_disabled_dst.
inline constexpr Field zeroacc_is_absolute{{}, {220, 0x8}};

inline constexpr ThreadField first_phase{{6, 0x3}, {11, 0x3}};
inline constexpr ThreadField forces_fp16{{56, 0x1}, {55, 0x1}};

}  // namespace sfpusim::config::fpu
