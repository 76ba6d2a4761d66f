// The configuration that the vector unit's loads and stores depend on.
#pragma once

#include "arch/config/field.hpp"

namespace sfpusim::config::sfpu {

// What Mod0 = 0 stands for.
inline constexpr Field fp32_enabled{{1, 0x4000'0000}, {1, 0x4000'0000}};
inline constexpr Field src_b_format{{1, 0x1e0'0000}, {1, 0x1e0'0000}};
inline constexpr Field src_b_overridden{{0, 0x200}, {0, 0x200}};
inline constexpr Field src_b_override{{0, 0x1e0}, {0, 0x1e0}};
inline constexpr ThreadField has_own_format{{}, {4, 0x1}};
inline constexpr ThreadField own_format{{}, {4, 0x1e}};

inline constexpr Field stack_base{{}, {7, 0xffff}};
inline constexpr ThreadField stack_step{{}, {36, 0x3ff}};

}  // namespace sfpusim::config::sfpu
